import { expect, test } from "vitest";
import { toCron, toPreset } from "./presets";

test.each([
  ["*/10 * * * *", "minutes"],
  ["5 * * * *", "hourly"],
  ["0 18 * * *", "daily"],
  ["30 8 * * MON-FRI", "weekdays"],
  ["30 8 * * SUN", "weekly"],
  ["15 0 L * *", "monthly"],
])("%s is the preset %s, and back", (cron, repeat) => {
  expect(toPreset(cron).repeat).toBe(repeat);
  expect(toCron(toPreset(cron))).toBe(cron);
});

test.each([
  ["0 9 L * *", "before", "lastWorkingDay"],
  ["0 9 1 * *", "after", "firstWorkingDay"],
  ["0 9 L * *", "after", "monthly"],
])("%s with %s is the preset %s, and back", (cron, onHoliday, repeat) => {
  expect(toPreset(cron, onHoliday).repeat).toBe(repeat);
  expect(toCron(toPreset(cron, onHoliday))).toBe(cron);
});

test("weekdays are read as numbers too", () => {
  expect(["0", "1", "7"].map((day) => toPreset(`0 9 * * ${day}`).weekday)).toEqual(["SUN", "MON", "SUN"]);
});

test.each(["*/7 * * * *", "0 9 1 * MON", "0 9 * 1 *", "0 0 9 * * *", "0 9,17 * * *", "0 25 * * *", ""])(
  "%j fits no preset",
  (cron) => expect(toPreset(cron).repeat).toBe("custom"),
);
