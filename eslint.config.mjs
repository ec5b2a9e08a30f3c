import js from "@eslint/js";
import reactHooks from "eslint-plugin-react-hooks";
import { defineConfig, globalIgnores } from "eslint/config";
import globals from "globals";
import typescript from "typescript-eslint";

const TESTS = ["**/*.test.{ts,tsx}", "e2e/**"];

const NO_SPREAD_OF_LITERAL = {
  selector: "SpreadElement > :matches(ObjectExpression, ArrayExpression)",
  message: "Write the items in place.",
};

const SEALED = "Only lib/engine/store and db name the job tables. Go through lib/engine/store/index.ts.";
// With its schema, after a word of SQL, or by a name that can mean nothing else.
const JOB_TABLE = [
  String.raw`signalbox"?\."?(job|attempt)\b`,
  String.raw`\b(join|into|update|table) "?(job|attempt)"? (as|on|set|where|\()`,
  String.raw`\b(live_job|job_history|job_batch|job_claim|job_run|job_words|stale_words|job_key|keyed_write|job_id_seq|rate_use|late_fault|expired_completion|stack_request)`,
].join("|");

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
      "no-restricted-syntax": ["error", NO_SPREAD_OF_LITERAL],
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
    files: ["{app,components,lib}/**/*.{ts,tsx}"],
    ignores: [...TESTS, "lib/engine/store/**", "lib/test-support/**"],
    rules: {
      "no-restricted-syntax": [
        "error",
        NO_SPREAD_OF_LITERAL,
        // A key is no SQL: spans have an attribute `signalbox.attempt`.
        { selector: `Literal[value=/${JOB_TABLE}/i]:not(Property > .key)`, message: SEALED },
        { selector: `TemplateElement[value.raw=/${JOB_TABLE}/i]`, message: SEALED },
      ],
    },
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
