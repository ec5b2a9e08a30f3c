// Imports run one way, from the first layer here to the last. Folders of one layer may import each other.
const LAYERS = [
  ["app", "lib/cli", "lib/demo", "lib/test-kit"],
  ["lib/operations", "lib/node", "lib/worker"],
  ["lib/rules", "lib/subscriptions", "lib/fan-out", "lib/events", "lib/findings", "lib/alerts"],
  ["lib/jobs", "lib/rollups", "lib/destinations", "lib/config", "lib/plans"],
  ["db", "lib/local-db", "lib/runtime", "lib/model"],
];

const inside = (folders) => `^(${folders.join("|")})/`;
const packages = (names) => `(^|/)node_modules/(@types/)?(${names.join("|")})/`;
const rule = (name, from, to) => ({ name, severity: "error", from, to });

export default {
  forbidden: [
    ...LAYERS.slice(1).map((layer, index) =>
      rule(
        "imports-run-one-way",
        { path: inside(layer) },
        { path: inside(LAYERS.slice(0, index + 1).flat()) },
      ),
    ),
    rule("no-cycles", {}, { circular: true, viaOnly: { dependencyTypesNot: ["type-only"] } }),
    rule(
      "components-import-only-the-model",
      { path: "^components/" },
      { path: "^(app|db|lib)/", pathNot: "^lib/model/" },
    ),
    rule("model-stands-alone", { path: "^lib/model/" }, { path: "^(db|lib)/", pathNot: "^lib/model/" }),
    rule(
      "browser-code-needs-no-node",
      { path: inside(["components", "lib/model"]) },
      { dependencyTypes: ["core"] },
    ),
    rule(
      "engine-has-no-react",
      { path: inside(["lib", "db"]) },
      { path: [packages(["react", "react-dom"]), inside(["app", "components"])] },
    ),
    rule(
      "only-the-console-imports-next",
      { path: inside(["lib", "db"]), pathNot: "^lib/cli/serve-console" },
      { path: packages(["next"]) },
    ),
    rule(
      "library-starts-nothing",
      { path: "^lib/index\\.ts$" },
      { path: inside(["lib/cli", "lib/node", "lib/demo"]), reachable: true },
    ),
    rule(
      "engine-needs-no-dev-package",
      { path: inside(["lib", "db"]) },
      { dependencyTypes: ["npm-dev", "npm-no-pkg"], dependencyTypesNot: ["type-only", "npm"] },
    ),
    rule("everything-resolves", {}, { couldNotResolve: true }),
  ],
  options: {
    exclude: "^(?!.*node_modules).*(\\.test\\.tsx?$|testing/)",
    doNotFollow: "node_modules",
    tsConfig: { fileName: "tsconfig.json" },
    tsPreCompilationDeps: true,
    enhancedResolveOptions: {
      exportsFields: ["exports"],
      conditionNames: ["import", "node", "default", "types"],
    },
  },
};
