import { expect, test } from "vitest";
import { occurrencesOf } from "../model/cron/cron";
import { runsPerMinute } from "./forecast";

const MINUTE = 60_000;

function byStepping(schedule, offsetMinutes, now) {
  const runs = Array(7 * 1440).fill(0);
  const start = Math.floor(now / MINUTE) + 1;
  const next = occurrencesOf(schedule);
  for (let at = next(new Date(now - 1440 * MINUTE)); ; at = next(at)) {
    const index = Math.floor(at / MINUTE) + offsetMinutes - start;
    if (index >= runs.length) return runs;
    if (index >= 0) runs[index] += 3;
  }
}

test.each(["2031-01-28T10:07:30Z", "2031-03-27T23:59:00Z", "2031-10-23T04:00:00Z"])(
  "the week after %s is what stepping through each schedule gives",
  async (time) => {
    const now = new Date(time);
    for (const cron of [
      "30 8 * * MON",
      "30 2 * * *",
      "*/20 * * * *",
      "10,50 0 1-3 * * *",
      "0,45 2,3 * * *",
      "0 0 L * *",
      "0 9 1 * 5L",
      "@daily",
      "0 22-2 * * FRI-MON",
    ]) {
      for (const [timezone, offset] of [
        ["Europe/Berlin", 0],
        ["Asia/Kathmandu", 700],
        ["Pacific/Honolulu", 5],
      ]) {
        const runs = await runsPerMinute([{ cron, timezone, offsets: [[offset, 3]] }], now);
        expect(runs.join(), `${cron} in ${timezone}`).toBe(
          byStepping({ cron, timezone }, offset, now).join(),
        );
      }
    }
  },
);

test("a schedule that fires each second is counted in full, and one that cannot be read is left out", async () => {
  const groups = ["* * * * * *", "nonsense"].map((cron) => ({ cron, timezone: "UTC", offsets: [[0, 2]] }));
  expect(new Set(await runsPerMinute(groups, new Date()))).toEqual(new Set([120]));
});
