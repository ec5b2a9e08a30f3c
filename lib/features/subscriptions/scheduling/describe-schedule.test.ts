import { expect, test } from "vitest";
import { describeCron } from "./describe-schedule";

test.each([
  ["30 8 * * MON", "At 08:30, only on Monday"],
  ["*/15 * * * *", "Every 15 minutes"],
  ["@daily", "At 00:00"],
  ["0 12 * * ? *", "At 12 minutes past the hour"],
  ["*/45 * * * *", "At 0 and 45 minutes past the hour"],
  ["0 */5 * * *", "On the hour, every 5 hours, between 00:00 and 20:00"],
  ["0 0 * * */7", "At 00:00, only on Sunday"],
  ["0 0 1-7 * */7", "At 00:00, between day 1 and 7 of the month, and on Sunday"],
  ["0 0 1-7 * +SUN", "At 00:00, between day 1 and 7 of the month, only on Sunday"],
  ["0 0 1-31 * MON", "At 00:00"],
  ["0 9 * * FRI-MON", "At 09:00, only on Sunday, Monday, Friday, and Saturday"],
  ["0 22-4/2 * * *", "At 00:00, 02:00, 04:00 and 22:00"],
  ["0 9 * * FRI#L", "At 09:00, on the last Friday of the month"],
  ["0 9 LW * *", "At 09:00, on the last weekday of the month"],
  ["0 9 1,15W * *", "At 09:00, on day 1 and the weekday nearest day 15."],
  ["nonsense", "nonsense"],
])("%s is described as it runs", (cron, words) => {
  expect(describeCron(cron)).toBe(words);
});
