import { expect, test } from "vitest";
import { willDo } from "../../../model/text/effects";
import { deactivationEffects } from "./effects";

test.each([
  [{ running: 8, waiting: 12 }, { kill: true, purge: true }, "Kill 8 running jobs and cancel 12 triggers"],
  [{ running: 1, waiting: 1 }, { kill: true, hold: true }, "Kill 1 running job and hold 1 trigger"],
  [{ waiting: 100_000 }, { kill: true, purge: true, hold: true }, "Cancel 100,000 triggers"],
  [{ running: 4, waiting: 7, parked: 1, workItems: 6 }, { purge: true }, "Cancel 1 trigger and 6 work items"],
  [{ running: 4, waiting: 7, parked: 1, workItems: 6 }, { hold: true }, "Hold 6 work items"],
  [{ when: "before", running: 2 }, { kill: true }, "Kill and roll back 2 writes"],
  [{ running: 8, waiting: 12 }, {}, ""],
])("%j, with %j", (counts, asked, preview) => {
  const impact = { when: "async", running: 0, waiting: 0, parked: 0, workItems: 0, ...counts };
  expect(willDo(deactivationEffects(impact, { kill: false, purge: false, hold: false, ...asked }))).toBe(
    preview,
  );
});
