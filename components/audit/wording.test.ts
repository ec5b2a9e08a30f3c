import { expect, test } from "vitest";
import { actionInWords, keyInWords, valueInWords } from "./wording";

test("an action reads as words, whether or not the console knows it", () => {
  expect(["job.set-priority", "database.end-session", "job"].map(actionInWords)).toEqual([
    "Job: set priority",
    "Database: end session",
    "Job: all actions",
  ]);
});

test.each([
  ["sessionsEnded", 1200, "sessions ended 1,200"],
  ["pid", 41200, "pid 41200"],
  ["spreadMs", 300_000, "spread 5 min"],
  ["maxFlushInterval", 4000, "max flush interval 4 s"],
  ["rateLimit", { max: 10, per: 1000 }, "rate limit 10 per 1 s"],
  ["waiting", { count: 10_000, capped: true }, "waiting 10,000+"],
  ["tasks", ["mail", "sync"], "tasks mail, sync"],
  ["tasks", [], "tasks none"],
  ["kinds", null, "kinds all"],
  [
    "filter",
    { state: ["ready", "parked"], killRunning: false },
    "filter (state ready, parked; kill running no)",
  ],
  ["mutedUntil", "2030-01-01T00:00:00.000Z", "muted until the time"],
  ["params", { pageSizeMs: 1000, on: true }, 'params {"pageSizeMs":1000,"on":true}'],
])("%s of %j reads %s", (key, value, words) => {
  expect(`${keyInWords(key)} ${valueInWords(key, value, () => "the time")}`).toBe(words);
});
