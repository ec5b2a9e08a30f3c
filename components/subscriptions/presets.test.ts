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

test("weekdays are read as numbers too", () => {
  expect(["0", "1", "7"].map((day) => toPreset(`0 9 * * ${day}`).weekday)).toEqual(["SUN", "MON", "SUN"]);
});

test.each(["*/7 * * * *", "0 9 1 * MON", "0 9 * 1 *", "0 0 9 * * *", "0 9,17 * * *", "0 25 * * *", ""])(
  "%j fits no preset",
  (cron) => expect(toPreset(cron).repeat).toBe("custom"),
);
