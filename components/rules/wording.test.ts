import { expect, test } from "vitest";
import { deactivationPreview } from "./wording";

test.each([
  [8, 12, { kill: true, purge: true }, "Kill 8 running jobs and cancel 12 triggers"],
  [1, 1, { kill: true, hold: true }, "Kill 1 running job and hold 1 trigger"],
  [0, 100_000, { kill: true, purge: true, hold: true }, "Cancel 100,000 triggers"],
  [8, 12, {}, ""],
])("%i running and %i waiting, with %j", (running, waiting, asked, preview) => {
  const options = { kill: false, purge: false, hold: false, ...asked };
  expect(deactivationPreview({ running, waiting }, options)).toBe(preview);
});
