import { afterAll, beforeAll, expect, test } from "vitest";
import { createEngine, type Engine } from "../../test-support/engine";

const CONFIG = `import imported from "node:console";
export default {
  tasks: [{ name: "print", run() {
    for (const method of ["log", "info", "debug", "warn", "error"]) console[method]("by %s", method);
    imported.log("by the module");
  } }],
};`;

let engine: Engine;
beforeAll(async () => void (engine = await createEngine(CONFIG)));
afterAll(() => engine.stop());

test("Node still lets a worker replace console.log and its kin, so that they write to the job's log", async () => {
  await engine.startNode();
  const [attempt] = (await engine.run("print")).attempts;
  expect(attempt?.logs.map(({ level, message }) => [level, message])).toEqual([
    ["info", "by log"],
    ["info", "by info"],
    ["debug", "by debug"],
    ["warn", "by warn"],
    ["error", "by error"],
    ["info", "by the module"],
  ]);
});
