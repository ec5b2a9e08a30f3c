import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { afterAll, beforeAll, expect, test } from "vitest";
import { createEngine } from "../../test-support/engine";
import { findJobs } from "../../test-support/jobs";

const CONFIG = `import { defineConfig, defineTask, PermanentError } from "signalbox";
import { readFileSync } from "node:fs";
import { Session } from "node:inspector";
import { fail } from "mapped";
export default defineConfig({
  pools: { default: { workers: 1, burst: 0 }, fresh: { workers: 1 } },
  queues: { fresh: { pool: "fresh" } },
  tasks: [
    defineTask({ name: "loaded", queue: "fresh", run() {
      const session = new Session();
      const urls: string[] = [];
      session.connect();
      session.on("Debugger.scriptParsed", ({ params }) => urls.push(params.url));
      session.post("Debugger.enable");
      session.disconnect();
      return urls.filter((url) => url.startsWith("file:"));
    } }),
    defineTask({ name: "echo", run: (payload) => payload }),
    defineTask({ name: "spawn", run(_, ctx) {
      const payload = { n: 0 };
      for (; payload.n < 2; payload.n++) void ctx.enqueue("echo", payload);
    } }),
    defineTask({ name: "own", run() {
      throw new PermanentError("no"); // throws here
    } }),
    defineTask({ name: "package", retries: 0, run: () => fail() }),
    defineTask({ name: "coded", run() {
      try { readFileSync({}); } catch (error) { return error.stack; } // reads here
    } }),
  ],
});`;

const MAP = { version: 3, sourceRoot: "src", sources: ["fail.ts"], names: [], mappings: "AAyCA" };

let engine;
beforeAll(async () => {
  engine = await createEngine({
    "signalbox.config.ts": CONFIG,
    "node_modules/mapped/index.js": `exports.fail = () => { throw new Error("no"); };
//# ${"sourceMappingURL"}=data:application/json;base64,${btoa(JSON.stringify(MAP))}`,
  });
  await engine.startNode();
});
afterAll(() => engine.stop());

const placeOf = (text) =>
  `${engine.project.configPath}:${engine.project.lineOf("signalbox.config.ts", text)}:`;

test("a plain worker starts without zod, Drizzle or the driver", async () => {
  const files = (await engine.run("loaded")).result.map((url) => fileURLToPath(url));
  expect(files).toContainEqual(expect.stringMatching(/dist\/worker\.js$/));
  // The first two are bundled, so they are known by their text.
  const heavy = (file) =>
    /node_modules\/(postgres|zod|drizzle-orm)\//.test(file) ||
    /\$ZodType|drizzle:entityKind/.test(readFileSync(file, "utf8"));
  expect(files.filter(heavy)).toEqual([]);
});

test("a worker's first enqueues are stored as they were called, though nothing awaits them", async () => {
  await engine.run("spawn");
  await engine.drain();
  const jobs = await findJobs(engine.sql, { task: "echo" });
  expect(jobs.map(({ payload }) => payload.n).sort()).toEqual([0, 1]);
});

test("an error's stack names the source of the config and of a package", async () => {
  expect((await engine.run("own")).error.stack).toContain(placeOf("throws here"));
  expect((await engine.run("package")).error.stack).toContain(
    `${engine.project.path("node_modules/mapped/src/fail.ts")}:42:1`,
  );
});

test("a handler reads mapped stacks too, with the code of an error of Node's", async () => {
  const { result } = await engine.run("coded");
  expect(result).toMatch(/^TypeError \[ERR_INVALID_ARG_TYPE\]: /);
  expect(result).toContain(placeOf("reads here"));
});
