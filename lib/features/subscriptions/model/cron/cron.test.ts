import fc from "fast-check";
import { afterEach, describe, expect, test, vi } from "vitest";
import { parseConfig } from "../../../parse-config";
import { cronSchema, nextOccurrences, timezoneSchema } from "./cron";

const next = (cron, timezone, after, count = 3) =>
  nextOccurrences({ cron, timezone }, new Date(after), count).map((at) =>
    at.toISOString().replace(":00.000", "").replace(".000", ""),
  );

afterEach(() => vi.unstubAllEnvs());

describe("expressions", () => {
  test.each([
    ["10/20 9 * * *", ["2031-01-01T09:10Z", "2031-01-01T09:30Z", "2031-01-01T09:50Z"]],
    ["20,40 0 12 * * *", ["2031-01-01T12:00:20Z", "2031-01-01T12:00:40Z", "2031-01-02T12:00:20Z"]],
    ["45 17 * mar-Apr Thu", ["2031-03-06T17:45Z", "2031-03-13T17:45Z", "2031-03-20T17:45Z"]],
    ["5 4 L * *", ["2031-01-31T04:05Z", "2031-02-28T04:05Z", "2031-03-31T04:05Z"]],
    ["5 4 * * 2L", ["2031-01-28T04:05Z", "2031-02-25T04:05Z", "2031-03-25T04:05Z"]],
    ["5 4 * * SAT#2", ["2031-01-11T04:05Z", "2031-02-08T04:05Z", "2031-03-08T04:05Z"]],
    ["5 4 9 * MON", ["2031-01-06T04:05Z", "2031-01-09T04:05Z", "2031-01-13T04:05Z"]],
    ["5 4 * * 6-7", ["2031-01-04T04:05Z", "2031-01-05T04:05Z", "2031-01-11T04:05Z"]],
    [" 5\t4  2 * * ", ["2031-01-02T04:05Z", "2031-02-02T04:05Z", "2031-03-02T04:05Z"]],
    ["@monthly", ["2031-02-01T00:00Z", "2031-03-01T00:00Z", "2031-04-01T00:00Z"]],
  ])("%s", (cron, expected) => {
    expect(cronSchema.safeParse(cron).error).toBeUndefined();
    expect(next(cron, "UTC", "2031-01-01T00:00Z")).toEqual(expected);
  });

  test.each([
    ["0 0 31 4 *", /never fires/],
    ["0 0 30 FEB *", /never fires/],
    ["", /five fields/],
    ["1 2 3 4", /five fields/],
    ["0 0 0 1 1 * 2040", /seven fields/],
    ["2031-01-01T00:00:00", /five fields/],
    ["61 * * * *", /minute/],
    ["*/0 * * * *", /step/],
    ["0 0 * * FUNDAY", /./],
    ["@reboot", /reboot/],
    ["1,".repeat(400) + "1 * * * *", /limit of 500/],
  ])("refuses %j", (cron, message) => {
    expect(cronSchema.safeParse(cron).error.issues[0].message).toMatch(message);
  });

  test("a wrong zone is told the nearest, and an offset is no zone", () => {
    expect(timezoneSchema.safeParse("Europe/Berln").error.issues[0].message).toContain('"Europe/Berlin"');
    expect(timezoneSchema.safeParse("+02:00").success).toBe(false);
    expect(timezoneSchema.safeParse("").success).toBe(false);
  });

  test("the config's schedules are checked", () => {
    const config = {
      tasks: [{ name: "t", run() {} }],
      schedules: [{ name: "s", task: "t", cron: "0 0 31 6 *" }],
    };
    expect(() => parseConfig(config)).toThrow(/schedules\[0\]\.cron: never fires/);
  });
});

// In Berlin 02:00 becomes 03:00 on 30 March 2031, and 03:00 becomes 02:00 on 26 October.
describe.each(["UTC", "America/Los_Angeles", "Europe/Berlin"])(
  "daylight saving, on a host in %s",
  (hostZone) => {
    const inBerlin = (cron, after) => {
      vi.stubEnv("TZ", hostZone);
      return next(cron, "Europe/Berlin", after);
    };

    test("02:30 on the night that it does not exist runs at the jump", () => {
      expect(inBerlin("30 2 * * *", "2031-03-29T00:00Z")).toEqual([
        "2031-03-29T01:30Z",
        "2031-03-30T01:00Z",
        "2031-03-31T00:30Z",
      ]);
    });

    test("so do the times of a list, once between them", () => {
      expect(inBerlin("10,40 2,5 * * *", "2031-03-30T00:00Z")).toEqual([
        "2031-03-30T01:00Z",
        "2031-03-30T03:10Z",
        "2031-03-30T03:40Z",
      ]);
    });

    test("a time that comes twice runs the first time only", () => {
      expect(inBerlin("30 2 * * *", "2031-10-25T12:00Z")).toEqual([
        "2031-10-26T00:30Z",
        "2031-10-27T01:30Z",
        "2031-10-28T01:30Z",
      ]);
      expect(inBerlin("30 2 * * *", "2031-10-26T01:10Z")[0]).toBe("2031-10-27T01:30Z");
    });

    test("every minute keeps firing through the repeated hour", () => {
      vi.stubEnv("TZ", hostZone);
      const start = Date.parse("2031-10-25T23:30Z");
      const times = nextOccurrences({ cron: "* * * * *", timezone: "Europe/Berlin" }, new Date(start), 180);
      expect(times.map(Number)).toEqual(
        Array.from({ length: 180 }, (_, index) => start + (index + 1) * 60_000),
      );
    });
  },
);

test("a daily time runs once on each day around a change of the clocks, from wherever one asks", () => {
  const changes = [
    ["America/Havana", "2031-03-09"],
    ["America/Havana", "2031-11-02"],
    ["Australia/Lord_Howe", "2031-04-05"],
    ["Australia/Lord_Howe", "2031-10-04"],
    ["Pacific/Chatham", "2031-04-05"],
    ["Pacific/Chatham", "2031-09-27"],
    ["Antarctica/Troll", "2031-03-30"],
    ["Antarctica/Troll", "2031-10-26"],
  ];
  const DAY = 86_400_000;
  fc.assert(
    fc.property(
      fc.constantFrom(...changes),
      fc.nat(3),
      fc.nat(59),
      fc.nat(2 * DAY),
      ([timezone, day], hour, minute, askedAt) => {
        const schedule = { cron: `${minute} ${hour} * * *`, timezone };
        const times = nextOccurrences(schedule, new Date(Date.parse(day) - 2 * DAY), 5);
        for (const [index, at] of times.slice(1).entries()) {
          expect(Math.abs(at - times[index] - DAY)).toBeLessThanOrEqual(2 * 3_600_000);
        }
        const after = new Date(Date.parse(day) - DAY + askedAt);
        expect(nextOccurrences(schedule, after, 1)[0]).toEqual(times.find((at) => at > after));
      },
    ),
    { seed: 830, numRuns: 400 },
  );
});
