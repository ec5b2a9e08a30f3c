import { existsSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { describe, expect, test } from "vitest";
import { packageRoot } from "../../db/package-root";
import { untilGone } from "../test-support/processes";
import { createProject } from "../test-support/project";
import { until } from "../test-support/until";
import { loadConfig } from "./load";

/** A config that passes an expression's value back, as the payload of a schedule. */
const reporting = (expression) => `{
  tasks: [{ name: "t", run() {} }],
  schedules: [{ name: "s", cron: "0 2 * * *", task: "t", payload: ${expression} }],
}`;
const reported = async (path) => (await loadConfig(path)).data.schedules[0].payload;

test.each(["ts", "mts", "js", "mjs"])("loads a .%s config, and writes nothing beside it", async (ending) => {
  const name = `signalbox.config.${ending}`;
  const project = createProject({
    [name]: `export default { tasks: [{ name: "a", timeout: "2s", run() {} }] }`,
  });
  const loaded = await loadConfig(project.path(name));
  expect(loaded.data.tasks[0]).toMatchObject({ name: "a", timeout: 2000 });
  expect(loaded.root).toBe(project.root);
  expect(readdirSync(project.root)).toEqual([name]);
});

test('"signalbox" is this install, even beside another', async () => {
  const project = createProject({
    "node_modules/signalbox/index.js": `throw new Error("another install")`,
    "signalbox.config.ts": `import { createClient, defineConfig } from "signalbox"; createClient(); export default defineConfig({})`,
  });
  const { bundlePath } = await loadConfig(project.configPath);
  for (const file of ["dist/index.js", "dist/declarations.js"])
    expect(readFileSync(bundlePath, "utf8")).toContain(pathToFileURL(join(packageRoot(), file)).href);
});

test("a config can import all that the library exports", async () => {
  const project = createProject(`import * as library from "signalbox";
    export default { tasks: Object.keys(library).map((name) => ({ name, run() {} })) }`);
  const names = (await loadConfig(project.configPath)).data.tasks.map(({ name }) => name);
  expect(names.filter((name) => !name.startsWith("signalbox.")).sort()).toEqual(
    Object.keys(await import("../index")).sort(),
  );
});

test("packages stay external, while aliases and a workspace's TypeScript are bundled", async () => {
  const project = createProject({
    "tsconfig.json": `{ "compilerOptions": { "paths": { "@/*": ["./src/*"] } } }`,
    "src/alias.ts": `export const alias: string = "alias"`,
    "src/data.json": `{ "from": "json" }`,
    "node_modules/dual/package.json": `{ "exports": { "import": "./esm.mjs", "require": "./cjs.cjs" } }`,
    "node_modules/dual/esm.mjs": `export default "package as ESM"`,
    "node_modules/dual/cjs.cjs": `module.exports = "package as CommonJS"`,
    "packages/shared/package.json": `{ "main": "index.ts" }`,
    "packages/shared/index.ts": `export const shared: string = "workspace"`,
    "signalbox.config.ts": `
      import { alias } from "@/alias";
      import data from "./src/data.json" with { type: "json" };
      import dual from "dual";
      import { shared } from "shared";
      const computed = (await import(["du", "al"].join(""))).default;
      export default ${reporting(`[alias, data.from, dual, require("dual"), computed, shared]`)}`,
  });
  symlinkSync("../packages/shared", project.path("node_modules/shared"));
  const { data, bundlePath } = await loadConfig(project.configPath);
  expect(data.schedules[0].payload).toEqual([
    "alias",
    "json",
    "package as ESM",
    "package as CommonJS",
    "package as ESM",
    "workspace",
  ]);
  expect(readFileSync(bundlePath, "utf8")).not.toContain("package as");
});

test("each file knows where it is, and the map holds it as written", async () => {
  const folder = "odd #1 100% é";
  const files = {
    [`${folder}/a/esm.ts`]: `#!/usr/bin/env node
      const name = "./near.json";
      export default [import.meta.url, import.meta.dirname, __filename, require(name), require.resolve(name)]`,
    [`${folder}/a/near.json`]: `"near"`,
    [`${folder}/b/common.cjs`]: `module.exports = require("node:path").join(__dirname, "x")`,
    [`${folder}/c/own.mjs`]: `
      import { createRequire } from "node:module";
      const require = createRequire(import.meta.url), __dirname = "mine";
      export default [__dirname, require("../a/" + "near.json")]`,
    [`${folder}/config.ts`]: `
      import esm from "./a/esm"; import common from "./b/common.cjs"; import own from "./c/own.mjs";
      export default ${reporting("{ esm, common, own }")}`,
  };
  const project = createProject(files);
  const at = (name) => project.path(`${folder}/${name}`);
  const { data, bundlePath } = await loadConfig(at("config.ts"));
  expect(data.schedules[0].payload).toEqual({
    esm: [pathToFileURL(at("a/esm.ts")).href, at("a"), at("a/esm.ts"), "near", at("a/near.json")],
    common: at("b/x"),
    own: ["mine", "near"],
  });

  const map = JSON.parse(readFileSync(`${bundlePath}.map`, "utf8"));
  for (const path of ["a/esm.ts", "b/common.cjs", "c/own.mjs", "config.ts"].map(at)) {
    expect(map.sourcesContent[map.sources.indexOf(path)]).toBe(readFileSync(path, "utf8"));
  }
});

test("a large config arrives whole", async () => {
  const project = createProject(`export default ${reporting(`"é".repeat(400_000)`)}`);
  expect(await reported(project.configPath)).toBe("é".repeat(400_000));
});

test("the version follows the code, not its folder, and a bundle never changes", async () => {
  const source = `export default {};\nconsole.log(import.meta.url);\n`;
  const [here, there] = [createProject(source), createProject(source.replaceAll("\n", "\r\n"))];
  const [first, twin, copy] = await Promise.all([here, here, there].map((one) => loadConfig(one.configPath)));
  expect(twin).toEqual(first);
  expect(copy.codeVersion).toBe(first.codeVersion);

  const before = readFileSync(first.bundlePath, "utf8");
  here.write({ "signalbox.config.ts": `export default { lease: "20s" }` });
  const edited = await loadConfig(here.configPath);
  expect(edited.codeVersion).not.toBe(first.codeVersion);
  expect(readFileSync(first.bundlePath, "utf8")).toBe(before);
});

test("user code runs elsewhere, and what it starts is ended", async () => {
  const project = createProject(`
    import { spawn } from "node:child_process";
    setInterval(() => {}, 1000);
    export default ${reporting(`[process.pid, spawn("sleep", ["600"]).pid]`)}`);
  await untilGone(await reported(project.configPath));
});

test("a load can be abandoned", async () => {
  const project = createProject(`
    require("node:fs").writeFileSync(__dirname + "/pid", String(process.pid));
    for (;;);`);
  const abort = new AbortController();
  const loading = loadConfig(project.configPath, { signal: abort.signal });
  await until(
    "the config runs",
    () => existsSync(project.path("pid")) && readFileSync(project.path("pid")).length,
  );
  abort.abort();
  await expect(loading).rejects.toMatchObject({ name: "AbortError" });
  await untilGone([Number(readFileSync(project.path("pid"), "utf8"))]);
});

describe("a config that does not load gives one line that says where and why", () => {
  test.each([
    ["a syntax error", `\nconst x = ;`, /task\.ts:2:11: Unexpected ";"/],
    ["an unclosed bracket", `import.meta.url;\nfunction f() {`, /task\.ts:2:\d+: Unexpected end of file/],
    ["a missing package", `\nimport "absent";`, /task\.ts:2:8: Could not resolve "absent"/],
    ["a throw", `type T = 1;\n\nthrow new Error("no key\\n  is set");`, /task\.ts:3:7: no key is set/],
    ["a throw in a library", `\nJSON.parse("{");`, /task\.ts:2:\d+: .*JSON/],
    ["a thrown string", `throw "oops"`, /signalbox\.config\.ts: oops/],
    ["an exit", `process.exit(3)`, /signalbox\.config\.ts: it ended the process while loading \(code 3\)/],
    ["an await of nothing", `\nawait new Promise(() => {});`, /task\.ts:2:1: an await .* never finish/],
  ])("%s", async (_, source, expected) => {
    const project = createProject({
      "task.ts": source,
      "signalbox.config.ts": `import "./task"; export default {}`,
    });
    const error = await loadConfig(project.configPath).catch((error) => error);
    expect(error).toMatchObject({ name: "SignalboxError", message: expect.stringMatching(expected) });
    expect(error.message).not.toContain("\n");
  });

  test.each([
    ["a loop", `let n = 0;\nwhile (n >= 0) n = 1;`],
    ["a long wait", `\nawait new Promise((done) => setTimeout(done, 1e6));`],
  ])("%s", async (_, source) => {
    await expect(loadConfig(createProject(source).configPath, { timeoutMs: 1000 })).rejects.toThrow(
      /signalbox\.config\.ts:2:\d+: still loading after 1/,
    );
  });

  test.each([
    ["no default export", `export const config = {}`, /config\.ts: it has no default export/],
    ["an unknown key", `export default { taks: [] }`, /config\.ts: .*unknown key "taks".*"tasks"/],
    ["a release of two lines", `export default { release: "4f2a\\nmain" }`, /config\.ts: .*release/],
    [
      "a wrong value",
      `export default { tasks: [{ name: "a", retries: -1, run() {} }] }`,
      /tasks\[0\]\.retries/,
    ],
  ])("%s", async (_, source, expected) => {
    await expect(loadConfig(createProject(source).configPath)).rejects.toThrow(expected);
  });

  test("no file", async () => {
    const project = createProject();
    await expect(loadConfig(project.configPath)).rejects.toThrow(/There is no config at .*signalbox init/);
    await expect(loadConfig(project.root)).rejects.toThrow(/is not a file/);
  });
});
