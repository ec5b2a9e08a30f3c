import { afterAll, beforeAll, expect, test } from "vitest";
import { runCli, spawnCli } from "../test-support/cli";
import { createEngine } from "../test-support/engine";

const CONFIG = `export default {
  setup() { console.log("two\\nlines"); },
  tasks: [{ name: "noisy", run() {
    process.stdout.write(JSON.stringify({ level: 50, msg: "from pino", order: 7 }) + "\\n");
    process.stderr.write("no line break");
  } }],
}`;

let engine;
beforeAll(async () => void (engine = await createEngine(CONFIG)));
afterAll(() => engine.stop());

const records = (output) =>
  output
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));

test("every line of a node and its workers is one JSON object", async () => {
  engine.project.write({ "stray.cjs": 'process.on("SIGUSR2", () => console.log("a library speaks"))' });
  const node = spawnCli(["worker", "--log-format", "json"], {
    databaseUrl: engine.url,
    project: engine.project,
    name: "one",
    env: { NODE_OPTIONS: `--require "${engine.project.path("stray.cjs")}"` },
  });
  await engine.run("noisy");
  node.signal("SIGUSR2");
  await node.waitForOutput(/a library speaks/);
  expect(await node.stop()).toMatchObject({ code: 0 });

  const lines = records(node.output());
  for (const line of lines) {
    expect(Object.keys(line).slice(0, 4)).toEqual(["time", "level", "source", "message"]);
    expect(new Date(line.time).toISOString()).toBe(line.time);
  }
  const worker = {
    source: "worker",
    node: "one",
    worker: expect.stringMatching(/-\d+$/),
    pid: expect.any(Number),
  };
  for (const expected of [
    { level: "info", source: "command", node: "one", message: expect.stringContaining("is running") },
    { level: "info", source: "process", message: "a library speaks" },
    { ...worker, level: "info", message: "lines", stream: "stdout" },
    { ...worker, level: "error", message: "from pino", data: expect.objectContaining({ order: 7 }) },
    { ...worker, level: "warn", message: "no line break", stream: "stderr" },
  ])
    expect(lines).toContainEqual(expect.objectContaining(expected));
});

test("the variable does the same, also for the error that ends a command", async () => {
  const run = (format) =>
    runCli(["worker", "--config", "absent.ts"], { env: { SIGNALBOX_LOG_FORMAT: format } });
  const [json, wrong] = await Promise.all([run("json"), run("jsno")]);
  expect(json.code).toBe(1);
  expect(records(json.output)).toMatchObject([
    { level: "error", message: expect.stringContaining("no config") },
  ]);
  expect(wrong).toMatchObject({ code: 1, output: expect.stringContaining("Allowed choices are text, json") });
});
