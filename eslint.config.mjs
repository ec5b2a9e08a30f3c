import js from "@eslint/js";
import reactHooks from "eslint-plugin-react-hooks";
import { defineConfig, globalIgnores } from "eslint/config";
import globals from "globals";
import typescript from "typescript-eslint";

const TESTS = ["**/*.test.{ts,tsx}", "e2e/**"];

// No rule here needs type information, which would compile the project a second time after `tsc`.
export default defineConfig(
  globalIgnores([
    "dist",
    ".next",
    ".samples",
    ".signalbox",
    "test-results",
    "playwright-report",
    "next-env.d.ts",
  ]),
  js.configs.recommended,
  typescript.configs.recommended,
  {
    languageOptions: { globals: globals.node },
    linterOptions: { reportUnusedDisableDirectives: "error" },
    rules: {
      eqeqeq: ["error", "always", { null: "ignore" }],
      "no-restricted-syntax": [
        "error",
        {
          selector: "SpreadElement > :matches(ObjectExpression, ArrayExpression)",
          message: "Write the items in place.",
        },
      ],
      "prefer-const": ["error", { destructuring: "all", ignoreReadBeforeAssign: true }],
      "@typescript-eslint/no-unused-vars": ["error", { argsIgnorePattern: "^_", varsIgnorePattern: "^_" }],
    },
  },
  {
    files: ["**/*.{ts,tsx}"],
    ignores: TESTS,
    rules: { "@typescript-eslint/explicit-function-return-type": ["error", { allowExpressions: true }] },
  },
  {
    files: TESTS,
    rules: {
      // Playwright reads which fixtures a function needs from its first parameter, so that may be `{}`.
      "no-empty-pattern": ["error", { allowObjectPatternsAsParameters: true }],
      "no-restricted-properties": [
        "error",
        ...["test", "describe", "it"].map((object) => ({ object, property: "only" })),
      ],
    },
  },
  { files: ["{app,components}/**/*.{ts,tsx}"], extends: [reactHooks.configs.flat.recommended] },
  { files: ["public/**"], languageOptions: { globals: globals.browser } },
);
