import { expect, test } from "vitest";
import { parseConfig } from "../../parse-config";

test.each([
  [{ tasks: [{ name: "t", queue: "foreground", run() {} }] }, "tasks[0].queue"],
  [{ queues: { mail: { pool: "foreground" } } }, "queues.mail.pool"],
  [{ pools: { foreground: { jobsPerWorker: 2 } } }, "a semaphore holds one write"],
  [{ sync: { maxQueue: 1 } }, 'Did you mean "maxQueued"'],
])("the config %j is refused", (config, message) => {
  expect(() => parseConfig(config)).toThrow(message);
});
