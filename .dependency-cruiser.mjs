// Imports run one way, from the first layer here to the last. Folders of one layer may import each other.
const LAYERS = [
  ["app", "lib/client", "lib/entries", "lib/cli(?!/toolkit)", "lib/demo", "lib/public-testing"],
  ["lib/features"],
  ["lib/cli/toolkit"],
  ["lib/server", "lib/destinations"],
  ["lib/engine", "lib/config"],
  ["db", "lib/local-db", "lib/runtime", "lib/model"],
];

// Safe in a browser: lib/model, and each `model.ts` or `model/` elsewhere.
const MODEL = "^lib.*/model(\\.ts$|/)";
const FEATURE = "^lib/features/[^/]+/";
const FEATURE_DOORS = [`${FEATURE}index\\.ts$`, MODEL];

const inside = (folders) => `^(${folders.join("|")})/`;
const packages = (names) => `(^|/)node_modules/(@types/)?(${names.join("|")})/`;
const rule = (name, from, to) => ({ name, severity: "error", from, to });

export default {
  forbidden: [
    ...LAYERS.slice(1).map((layer, index) =>
      rule(
        "imports-run-one-way",
        { path: inside(layer), pathNot: "^db/schema/" },
        { path: inside(LAYERS.slice(0, index + 1).flat()) },
      ),
    ),
    rule(
      "the-engine-imports-no-feature",
      { path: "^lib/engine/" },
      { path: "^lib/features/", reachable: true },
    ),
    rule("no-circle", {}, { circular: true }),
    rule(
      "features-meet-at-their-index",
      { path: "^lib/features/([^/]+)/" },
      { path: FEATURE, pathNot: ["^lib/features/$1/", ...FEATURE_DOORS] },
    ),
    rule(
      "a-feature-is-used-through-its-index",
      { pathNot: [FEATURE, "^lib/features/operated\\.ts$"] },
      { path: FEATURE, pathNot: FEATURE_DOORS },
    ),
    rule(
      "the-store-is-used-through-its-index",
      { pathNot: "^lib/engine/store/" },
      { path: "^lib/engine/store/", pathNot: "^lib/engine/store/index\\.ts$" },
    ),
    // eslint.config.mjs does the same for SQL.
    rule(
      "the-store-is-sealed",
      { pathNot: "^(db|lib/engine/store)/" },
      { path: "^db/schema/(jobs|history)\\.ts$" },
    ),
    rule(
      "components-import-only-the-model",
      { path: inside(["app", "components"]) },
      { path: "^(db|lib)/", pathNot: [MODEL, "^lib/api\\.ts$"] },
    ),
    rule("the-api-map-is-types-alone", {}, { path: "^lib/api\\.ts$", dependencyTypesNot: ["type-only"] }),
    // A destination's model names its sender by an `import()` that the console's build leaves out.
    rule(
      "model-stands-alone",
      { path: MODEL },
      { path: "^(db|lib)/", pathNot: [MODEL, "^lib/destinations/[^/]+/sender"] },
    ),
    rule("browser-code-needs-no-node", { path: ["^components/", MODEL] }, { dependencyTypes: ["core"] }),
    rule(
      "engine-has-no-react",
      { path: inside(["lib", "db"]) },
      { path: [packages(["react", "react-dom"]), inside(["app", "components"])] },
    ),
    rule(
      "only-the-console-imports-next",
      { path: inside(["lib", "db"]), pathNot: "^lib/server/pages/" },
      { path: packages(["next"]) },
    ),
    rule(
      "library-starts-nothing",
      { path: "^lib/index\\.ts$" },
      { path: inside(["lib/cli(?!/toolkit)", "lib/demo"]), reachable: true },
    ),
    // An application's bundler would follow that list to every route, command and page.
    rule(
      "library-lacks-the-list-of-features",
      { path: "^lib/index\\.ts$" },
      { path: "^lib/features/index\\.ts$", reachable: true },
    ),
    rule(
      "engine-needs-no-dev-package",
      { path: inside(["lib", "db"]) },
      {
        dependencyTypes: ["npm-dev", "npm-no-pkg"],
        dependencyTypesNot: ["type-only", "npm"],
        // scripts/build-engine.mjs bundles these.
        pathNot: packages(["drizzle-orm", "smtp-server", "postal-mime"]),
      },
    ),
    rule("everything-resolves", {}, { couldNotResolve: true }),
  ],
  options: {
    exclude: "^(?!.*node_modules).*(\\.test(-d)?\\.tsx?$|test-support/)",
    doNotFollow: "node_modules",
    tsConfig: { fileName: "tsconfig.json" },
    tsPreCompilationDeps: true,
    enhancedResolveOptions: {
      exportsFields: ["exports"],
      conditionNames: ["import", "node", "default", "types"],
    },
  },
};
