import fc from "fast-check";
import { expect, test } from "vitest";
import { cronSchema, newScheduleFaults, nextOccurrences, timezoneSchema } from "./cron";

const problemOf = (cron: string): string => cronSchema.safeParse(cron).error?.issues[0]?.message ?? "";
const runs = (cron: string, count: number): string[] =>
  nextOccurrences({ cron, timezone: "UTC" }, new Date("2031-01-01T00:00Z"), count).map((at) =>
    at.toISOString().slice(5, 16),
  );

test.each([
  ["0 12 * * ? *", /AWS/, ["0 12 * * *"]],
  ["cron(0 18 ? * 2-6 *)", /AWS/, ["0 18 * * MON-FRI"]],
  ["0 8 1 * ? 2031", /AWS.*every year/, ["0 8 1 * *"]],
  ["rate(5 minutes)", /AWS/, ["*/5 * * * *"]],
  ["rate(1 day)", /AWS/, ["0 0 * * *"]],
  ["rate(90 minutes)", /No cron line/, []],
  ["@every 2h0m", /Kubernetes/, ["0 */2 * * *"]],
  ["@every 30s", /Kubernetes/, ["*/30 * * * * *"]],
  ["@every 500ms", /No cron line/, []],
  ["0 12 * * MON *", /year comes last/, ["0 12 * * MON"]],
  ["0 9 * * 1-5 2031", /year comes last/, ["0 9 * * MON-FRI", "0 9 * * SUN-THU"]],
  ["0 0 9 * * 1-5 *", /seven fields/, ["0 9 * * MON-FRI", "0 9 * * SUN-THU"]],
  ["0 0 9 * * 0 *", /seven fields/, ["0 9 * * SUN"]],
  ["0 0 9 1-7 * MON", /Spring/, ["0 9 1-7 * +MON", "0 9 1-7 * MON"]],
  ["0 0 0 1-7 * */7", /Vixie/, ["0 0 1-7 * +SUN", "0 0 1-7 * SUN"]],
  ["H/15 * * * *", /Jenkins/, ["*/15 * * * *"]],
  ["H H(2-7) H * *", /Jenkins/, ["0 2 1 * *"]],
  ["H(0-29)/10 9 * * THU", /Jenkins/, ["0-29/10 9 * * THU"]],
  ["TZ=Europe/Paris 0 9 * * * login hunter2", /time zone to Europe\/Paris/, ["0 9 * * *"]],
  ["'*/5 * * * *'", /quotes/, ["*/5 * * * *"]],
  ["0 9 * * 1–5", /dash/, ["0 9 * * 1-5"]],
  ["0 9, 17 * * MON - FRI", /space inside/, ["0 9,17 * * MON-FRI"]],
  ["0 9 1 January,Sept *", /three letters/, ["0 9 1 Jan,Sep *"]],
  ["0 9h * * *", /the hour \(9h\)/, []],
  ["0 0 9h * * *", /the hour \(9h\)/, []],
  ["0 0 9 ? * 2", /Quartz/, ["0 9 * * MON", "0 9 * * TUE"]],
  ["0 9 ? * 1,7", /Quartz/, ["0 9 * * SUN,SAT", "0 9 * * MON,SUN"]],
  ["30 15 10 ? * 6L", /Quartz/, ["30 15 10 * * FRI#L", "30 15 10 * * SAT#L"]],
  ["0 15 10 ? * 6#3", /Quartz/, ["15 10 * * FRI#3", "15 10 * * SAT#3"]],
  ["0 0 9 ? * L", /Quartz/, ["0 9 * * SAT"]],
  ["0 0 12 ? * 2 *", /seven fields/, ["0 12 * * MON"]],
  ["0 0 1-7 * */7", /Vixie/, ["0 0 1-7 * +SUN", "0 0 1-7 * SUN"]],
  ["0 0 */2 * MON", /Vixie/, ["0 0 1-31/2 * +MON", "0 0 1-31/2 * MON"]],
  ["0 9 * * * /usr/bin/report", /crontab line with its command/, ["0 9 * * *"]],
  ["0 9 * * 1 root report", /crontab line with its command/, ["0 9 * * 1"]],
  ["0 9 * * * curl https://u:hunter2@example.com", /crontab line with its command/, ["0 9 * * *"]],
  ["@daily backup.sh", /crontab line with its command/, ["@daily"]],
  ["CRON_TZ=Europe/Paris 0 9 * * *", /time zone to Europe\/Paris/, ["0 9 * * *"]],
  ["0 9 * * Monday-Friday", /three letters/, ["0 9 * * Mon-Fri"]],
  ["0 0 12 ? *", /field may be missing/, ["30 8 * * MON"]],
])("%s is refused by name, with lines that work", (cron, cause, lines) => {
  const problem = problemOf(cron);
  expect(problem).toMatch(cause);
  expect(problem).not.toContain("hunter2");
  expect([...problem.matchAll(/"([^"]+)"/g)].map(([, line]) => line)).toEqual(lines);
  expect(lines.map(problemOf).join("")).toBe("");
});

test.each([
  "0 0 12 * * ?",
  "0 0 12 ? * MON-FRI",
  "0 0 12 ? * 0",
  "0 0 9 * * 2",
  "0 0 9 1-7 * +MON",
  "0 0 9 15 * ?",
  "0 0 * * */7",
  "0 0 */2 * *",
])("%s has one meaning, and is taken", (cron) => expect(problemOf(cron)).toBe(""));

test("a + wants both day fields to match", () => {
  expect(runs("0 0 1-7 * +SUN", 3)).toEqual(["01-05T00:00", "02-02T00:00", "03-02T00:00"]);
});

test.each([
  ["0 22-2 * * *", "0 22,23,0,1,2 * * *"],
  ["0 21-4/2 * * *", "0 21,23,1,3 * * *"],
  ["50-10/7 9 * * *", "50,57,4 9 * * *"],
  ["58-1 0 9 * * *", "58,59,0,1 0 9 * * *"],
  ["0 9 * * FRI-MON", "0 9 * * 5,6,0,1"],
  ["0 9 * * 7-2", "0 9 * * 0,1,2"],
  ["0 9 * * wed,6-0", "0 9 * * 3,6,0"],
  ["0 9 * * MON-SUN/2", "0 9 * * 1,3,5,0"],
  ["0 9 1-7 * +SAT-MON", "0 9 1-7 * +6,0,1"],
  ["0 9 30-2 NOV-FEB *", "0 9 30,31,1,2 11,12,1,2 *"],
])("%s wraps around", (cron, listed) => {
  expect(problemOf(cron)).toBe("");
  expect(runs(cron, 30)).toEqual(runs(listed, 30));
});

test.each(["0 25-2 * * *", "0 9 5-0 * *", "0 9 * * 8-1", "0 22-2/0 * * *"])("%s does not", (cron) => {
  expect(problemOf(cron)).not.toBe("");
});

test("any text is taken or refused, and never throws", () => {
  const field = fc.constantFrom(
    ..."* ? 0 1 7 */7 */1 5-1 6L L MON Monday 2031 @daily H , - # x TZ=UTC +1".split(" "),
  );
  fc.assert(
    fc.property(fc.array(field, { maxLength: 8 }), (fields) => {
      const cron = fields.join(" ");
      return problemOf(cron) !== "" || runs(cron, 1).length === 1;
    }),
    { seed: 15, numRuns: 1000 },
  );
});

test.each([
  ["AST", ["America/Halifax", "America/Puerto_Rico", "Asia/Riyadh"]],
  ["bst", ["Europe/London", "Asia/Dhaka"]],
  ["EST", ["America/New_York", "America/Toronto", "America/Panama"]],
  ["PDT", ["America/Los_Angeles", "America/Vancouver"]],
  ["GMT", ["UTC", "Europe/London"]],
  ["CTT", ["Asia/Shanghai"]],
])("the zone %s is refused, with those that it may mean", (abbreviation, zones) => {
  const problem = timezoneSchema.safeParse(abbreviation).error?.issues[0]?.message ?? "";
  expect(problem).toContain("is an abbreviation");
  expect([...problem.matchAll(/"([^"]+)"/g)].map(([, zone]) => zone)).toEqual([abbreviation, ...zones]);
  expect(zones.filter((zone) => !timezoneSchema.safeParse(zone).success)).toEqual([]);
});

test.each([
  ["new york", "America/New_York"],
  ["Berlin", "Europe/Berlin"],
  ["Eastern Standard Time", "America/New_York"],
  ["UTC+2", "summer time"],
])("the zone %s is refused, with a word of %s", (zone, hint) => {
  expect(timezoneSchema.safeParse(zone).error?.issues[0]?.message).toContain(hint);
});

test.each(["UTC", "utc", "Etc/UTC", "Japan", "NZ", "US/Eastern", "EST5EDT"])(
  "the zone %s is taken",
  (zone) => {
    expect(timezoneSchema.safeParse(zone).success).toBe(true);
  },
);

test("a stored schedule may be given again, and keeps its runs", () => {
  const stored = { cron: "0 12 * * ? *", timezone: "AST" };
  expect(newScheduleFaults(stored, stored)).toEqual({});
  expect(Object.keys(newScheduleFaults(stored))).toEqual(["cron", "timezone"]);
  expect(Object.keys(newScheduleFaults({ ...stored, cron: "0 13 * * ? *" }, stored))).toEqual(["cron"]);
  expect(runs(stored.cron, 2)).toEqual(["01-01T00:12", "01-01T01:12"]);
  expect(runs("0 0 1-7 * */7", 8).at(-1)).toBe("01-19T00:00");
});
