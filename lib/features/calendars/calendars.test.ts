import { writeFile } from "node:fs/promises";
import { afterAll, beforeAll, expect, test } from "vitest";
import { wallClock } from "../../model/text/wall-clock";
import { addAnalystToken } from "../../test-support/analysts";
import { runCli } from "../../test-support/cli";
import { createEngine } from "../../test-support/engine";
import { startLocalConsole } from "../../test-support/local-console";
import { until } from "../../test-support/until";
import { parseConfig } from "../parse-config";
import { upsertSubscription } from "../subscriptions";
import { unsavedSettings } from "../subscriptions/api/unsaved-settings";
import { runningOut } from "./detectors/running-out";
import { calendarInputSchema } from "./model/calendar";
import { publishCalendars } from "./publish-calendars";

// Subscriptions start in 2090, so their next runs do not depend on today. 30 April 2090 is a Sunday.

const CONFIG = `export default {
  tasks: [{ name: "report", run: (_, ctx) => ctx.delivery }],
  calendars: [{ name: "deployed", holidays: ["2021-05-31", "2090-04-28"] }],
  schedules: [{ name: "Close the books", task: "report", cron: "0 9 L * *", timezone: "Europe/London",
    calendar: "deployed", onHoliday: "before", startAt: "2090-04-01" }],
};`;

let engine, sql, server, api;
beforeAll(async () => {
  ({ sql } = engine = await createEngine(CONFIG));
  [server] = await Promise.all([startLocalConsole(engine.url), engine.startNode()]);
  ({ api } = server);
});
afterAll(async () => {
  await server.stop();
  await engine.stop();
});

const destination = { type: "file", path: "r" };
const MONTH_END = { cron: "0 9 L * *", onHoliday: "before" };
const subscribe = (name: string, more: object) =>
  api.post("/subscriptions", { name, task: "report", destination, startAt: "2090-04-01", ...more });
const read = ({ id }) => api.get(`/subscriptions/${id}`);
const nextOf = async (subscription) => (await read(subscription)).nextDueAt?.slice(0, 16) ?? null;
const refusal = async (method: string, path: string, body?: object) => {
  const reply = await api.request(method, path, body);
  return `${reply.status} ${reply.body.error?.message}`;
};
const audited = (target: string) =>
  sql`select actor, action, detail, before, after from signalbox.audit where target = ${target} order by id`;
const declare = (name: string, holidays: string[]) =>
  publishCalendars(sql, [calendarInputSchema.parse({ name, holidays })]);

test("the config's schedules obey its calendars, and a task is told the time that a run was moved from", async () => {
  const [books] = (await api.get("/subscriptions?name=Close the books")).items;
  expect(books).toMatchObject({
    nextDueAt: "2090-04-27T08:00:00.000Z",
    description: "At 09:00, on the last working day of the month (calendar deployed), from 2090-04-01",
  });
  expect(await refusal("PATCH", "/calendars/deployed", { holidays: [] })).toMatch(/409 .*config's calendars/);

  const { id } = await subscribe("in 2021", {
    ...MONTH_END,
    calendar: "deployed",
    startAt: "2021-05-01",
    endAt: "2021-06-30",
    paused: true,
  });
  await sql`update signalbox.subscription set declared = true, destination = null where id = ${id}`;
  const done = await api.post(`/subscriptions/${id}/backfill`, {
    from: "2021-01-01T00:00:00Z",
    to: "2022-01-01T00:00:00Z",
  });
  expect(done).toMatchObject({ total: 2, created: 2 });
  const rows = await until("both have run", async () => {
    const found =
      await sql`select job_id from signalbox.delivery where subscription_id = ${id} and state = 'delivered' order by due_at`;
    return found.length === 2 && found;
  });
  const results = await Promise.all(rows.map(async (row) => (await api.get(`/jobs/${row.job_id}`)).result));
  expect(results).toMatchObject([
    { dueAt: "2021-05-28T09:00:00.000Z", scheduledFor: "2021-05-31T09:00:00.000Z" },
    { dueAt: "2021-06-30T09:00:00.000Z", scheduledFor: "2021-06-30T09:00:00.000Z" },
  ]);
});

test("catching up records working days alone, and stops at the end date", async () => {
  const dates = { startAt: "2021-05-01", endAt: "2021-07-30" };
  const made = await subscribe("behind", { ...MONTH_END, ...dates, calendar: "deployed", catchUp: "none" });
  expect(made).toMatchObject({ ended: true, nextRunAt: null, ...dates });
  await sql`update signalbox.subscription set next_due_at = '2021-05-28T09:00Z' where id = ${made.id}`;
  await until("it has ended", async () => (await read(made)).ended);
  const rows = await sql`
    select concat_ws(' for ', due_at::date, moved_from::date) as run from signalbox.delivery
    where subscription_id = ${made.id} order by due_at`;
  expect(rows.map(({ run }) => run)).toEqual([
    "2021-05-28 for 2021-05-31",
    "2021-06-30",
    "2021-07-30 for 2021-07-31",
  ]);
  expect(await api.patch(`/subscriptions/${made.id}`, { endAt: null })).toMatchObject({ ended: false });
});

test("the preview takes a calendar, and says what it moved and that its holidays run out", async () => {
  const query = "cron=0 9 L * *&onHoliday=before&calendar=deployed&count=2";
  expect(await api.get(`/schedules/preview?${query}&startAt=2090-04-01&endAt=2090-04-30`)).toEqual({
    description: expect.stringContaining("from 2090-04-01 until 2090-04-30"),
    next: ["2090-04-27T09:00:00.000Z"],
    moved: [{ at: "2090-04-27T09:00:00.000Z", from: "2090-04-30T09:00:00.000Z" }],
  });
  expect((await api.get(`/schedules/preview?${query}&startAt=2090-12-01`)).warning).toMatch(
    /no holidays after 2090/,
  );
});

test.each([
  [
    { cron: "0 9 * * *", calendar: "deploied" },
    /calendar: no calendar is named "deploied". Did you mean "deployed"/,
  ],
  [{ cron: "0 9 * * SAT", calendar: "deployed" }, /onHoliday: .*falls on a day off/],
  [{ cron: "0 9 * * *", endAt: "2090-03-31" }, /endAt: is before the start/],
  [{ cron: "0 9 * * *", endAt: "2090-02-30" }, /endAt: expected a date/],
  [{ schedule: "nobody's" }, /schedule: no shared schedule/],
  [{}, /cron: is needed/],
])("%j is refused", async (more, cause) => {
  const body = { name: "bad", task: "report", destination, startAt: "2090-04-01", ...more };
  expect(await refusal("POST", "/subscriptions", body)).toMatch(cause);
});

test.each([
  [{ calendars: [{ name: "a", holidays: ["03/05/2027"] }] }, /holidays\[0\]: expected a date/],
  [
    { calendars: [{ name: "a", weekend: ["MON", "TUE", "WED", "THU", "FRI", "SAT", "SUN"] }] },
    /no working day/,
  ],
  [{ calendars: [{ name: "a" }, { name: "a" }] }, /declared twice/],
  [{ schedules: [{ name: "s", task: "t", cron: "0 9 * * *", calendar: "uk" }] }, /none named "uk"/],
])("a config with %j is refused", (config, cause) => {
  expect(() => parseConfig({ tasks: [{ name: "t", run() {} }], ...config })).toThrow(cause);
});

test("an edit of a calendar is previewed, moves what uses it, and is refused if it is stale", async () => {
  await api.post("/calendars", { name: "office" });
  await api.post("/shared-schedules", { name: "office month end", ...MONTH_END, calendar: "office" });
  const own = await subscribe("own", { ...MONTH_END, calendar: "office" });
  const follower = await subscribe("follower", { schedule: "office month end" });
  await subscribe("mid-month", { cron: "0 9 12 * *", calendar: "office" });
  const edit = { holidays: [{ date: "2090-04-28", name: "Outing" }], expected: { holidays: [] } };
  const preview = await api.patch("/calendars/office", { ...edit, dryRun: true });
  expect(preview.message).toBe("Applies to 3 subscriptions. The next run moves for 2 of them.");
  expect(await nextOf(own)).toBe("2090-04-28T09:00");

  await api.patch("/calendars/office", { ...edit, plan: preview.plan });
  expect([await nextOf(own), await nextOf(follower)]).toEqual(["2090-04-27T09:00", "2090-04-27T09:00"]);
  expect((await audited("office")).at(-1)).toMatchObject({
    after: { holidays: "2090-04-28" },
    detail: { touched: 2 },
  });
  expect(await refusal("PATCH", "/calendars/office", { ...edit, holidays: ["2090-01-02"] })).toMatch(
    /409 holidays: was changed/,
  );
  expect(await refusal("DELETE", "/calendars/office")).toMatch(/409 .*3 subscriptions and 1 shared schedule/);
});

test("a run that is waiting out a holiday is not lost when the holiday is taken back", async () => {
  // A zone in which the day is neither about to end nor just begun.
  const timezone = ["UTC", "Etc/GMT+12"].find((zone) => /^(0[3-9]|1)/.test(wallClock(new Date(), zone).time));
  const { date } = wallClock(new Date(), timezone);
  const [, month, day] = date.split("-").map(Number);
  await api.post("/calendars", { name: "shut today", weekend: [], holidays: [date] });
  const timing = { cron: `0 0 ${day} ${month} *`, timezone, calendar: "shut today", onHoliday: "after" };
  const made = await subscribe("waiting", { ...timing, startAt: null });
  expect(Date.parse(made.nextDueAt) - Date.now()).toBeLessThan(86_400_000);

  expect(await api.patch("/calendars/shut today", { holidays: [] })).toMatchObject({ touched: 0 });
  await api.post(`/subscriptions/${made.id}/pause`);
  expect((await api.post(`/subscriptions/${made.id}/resume`)).nextDueAt).toBe(made.nextDueAt);
});

test("settings that are tried before they are saved take the zone of their shared schedule", async () => {
  await api.post("/shared-schedules", { name: "Tokyo", cron: "0 9 * * *", timezone: "Asia/Tokyo" });
  expect(await unsavedSettings(sql, { task: "report", schedule: "Tokyo" })).toMatchObject({
    timezone: "Asia/Tokyo",
  });
});

test("a deploy reschedules a calendar's users, and one that leaves the config keeps its days", async () => {
  await api.post("/calendars", { name: "moving in" });
  const user = await subscribe("moved by a deploy", { ...MONTH_END, calendar: "moving in" });
  await declare("moving in", ["2090-04-28"]);
  await declare("moving in", ["2090-04-28"]);
  expect((await audited("moving in")).slice(1)).toMatchObject([
    {
      actor: "config",
      detail: { message: expect.stringMatching(/taken over.*The next run has moved for 1 of them/) },
    },
  ]);
  await sql`update signalbox.calendar set updated_at = '2020-01-01' where name = 'moving in'`;
  expect(await api.get("/calendars/moving in")).toMatchObject({ source: "dropped", holidayCount: 1 });
  expect(await nextOf(user)).toBe("2090-04-27T09:00");
  await api.patch("/calendars/moving in", { holidays: [] });
  expect(await nextOf(user)).toBe("2090-04-28T09:00");
});

test("a calendar in use whose holidays run out is a finding", async () => {
  await api.post("/calendars", { name: "old", holidays: ["2020-12-25"] });
  const found = async () =>
    (await runningOut.detect({ sql, now: Date.parse("2020-11-15") })).map(({ cause }) => cause);
  expect(await found()).toEqual([]);
  await subscribe("on an old calendar", { ...MONTH_END, calendar: "old" });
  expect(await found()).toEqual(["calendar-running-out:old"]);
});

test("a shared schedule moves its subscriptions, and does no more than its preview said", async () => {
  const path = "/shared-schedules/monthly";
  await api.post("/shared-schedules", { name: "monthly", ...MONTH_END });
  const first = await subscribe("first", { schedule: "monthly" });
  const edit = { cron: "0 7 L * *", timezone: "Asia/Tokyo" };
  const stale = await api.patch(path, { ...edit, dryRun: true });
  const { id } = await upsertSubscription(sql, {
    name: "second",
    task: "report",
    destination,
    schedule: "monthly",
    startAt: "2090-05-01",
  });
  expect(await refusal("PATCH", path, { ...edit, plan: stale.plan })).toMatch(/409 1 more subscription/);

  const { plan } = await api.patch(path, { ...edit, dryRun: true });
  expect(await api.patch(path, { ...edit, plan })).toMatchObject({ subscriptions: 2, touched: 2 });
  expect(await read(first)).toMatchObject({ ...edit, nextDueAt: "2090-04-27T22:00:00.000Z" });
  expect(await refusal("PATCH", path, { cron: "0 8 L * *", expected: MONTH_END })).toMatch(
    /409 cron: was changed/,
  );
  expect(await refusal("PATCH", `/subscriptions/${id}`, { timezone: "Europe/Paris" })).toMatch(
    /400 timezone: is set by the shared/,
  );
  expect(await api.patch(`/subscriptions/${id}`, { cron: "0 1 1 * *" })).toMatchObject({
    schedule: null,
    timezone: "Asia/Tokyo",
  });
  expect((await api.get("/subscriptions?schedule=monthly")).items).toMatchObject([{ name: "first" }]);
  expect(await refusal("DELETE", path)).toMatch(/409 .*1 subscription/);
});

test("a shared schedule with no days off leaves them to each subscription", async () => {
  const path = "/shared-schedules/offices";
  await api.post("/shared-schedules", { name: "offices", cron: "0 9 L * *" });
  const own = await subscribe("own days", { schedule: "offices", calendar: "deployed", onHoliday: "before" });
  const plain = await subscribe("no days", { schedule: "offices" });
  const both = () => Promise.all([own, plain].map(nextOf));
  await api.patch(path, { cron: "0 7 L * *" });
  expect(await both()).toEqual(["2090-04-27T07:00", "2090-04-30T07:00"]);
  expect(await refusal("PATCH", `/subscriptions/${plain.id}`, { calendar: "none" })).toMatch(
    /400 calendar: no/,
  );

  expect(await refusal("PATCH", path, { onHoliday: "after" })).toMatch(/409 .*1 subscription \(own days\)/);
  await api.patch(path, { calendar: "deployed", onHoliday: "before" });
  expect(await both()).toEqual(["2090-04-27T07:00", "2090-04-27T07:00"]);
  expect(await refusal("PATCH", `/subscriptions/${own.id}`, { calendar: null })).toMatch(
    /400 calendar: is set by/,
  );
  await api.patch(path, { calendar: null, onHoliday: "skip" });
  expect(await both()).toEqual(["2090-04-30T07:00", "2090-04-30T07:00"]);
});

test("the resume of a shared schedule leaves those that are paused on their own", async () => {
  const path = "/shared-schedules/pausing";
  await api.post("/shared-schedules", { name: "pausing", ...MONTH_END });
  const follow = (name: string, more = {}) => subscribe(name, { schedule: "pausing", ...more });
  const all = [
    await follow("plain"),
    await follow("paused before", { paused: true }),
    await follow("paused during"),
    await follow("resumed during", { paused: true }),
    await follow("leaves"),
  ];
  expect((await api.post(`${path}/pause`)).message).toBe(
    "Paused 3 subscriptions. 2 are paused on their own, and stay so.",
  );
  all.push(await follow("joins"));
  await api.post(`/subscriptions/${all[2].id}/pause`);
  expect(await api.post(`/subscriptions/${all[3].id}/resume`)).toMatchObject({
    paused: false,
    pausedWithSchedule: true,
  });
  await api.patch(`/subscriptions/${all[4].id}`, { schedule: null });
  await api.patch(path, { cron: "0 10 L * *" });
  const runs = async () => (await Promise.all(all.map(nextOf))).map((at) => at?.slice(11) ?? null);
  expect(await runs()).toEqual([null, null, null, null, "09:00", null]);

  expect(await api.post(`${path}/resume`)).toMatchObject({ touched: 3, pausedAlone: 2 });
  expect(await runs()).toEqual(["10:00", null, null, "10:00", "09:00", "10:00"]);
  expect((await audited("pausing")).map(({ action }) => action.split(".")[1])).toEqual([
    "create",
    "pause",
    "update",
    "resume",
  ]);
});

test("edits by two operators beside a running scheduler neither lose nor double an occurrence", async () => {
  await api.post("/calendars", { name: "always", weekend: [] });
  await api.post("/shared-schedules", { name: "busy", cron: "* * * * * *", calendar: "always" });
  const { id } = await subscribe("busy", { schedule: "busy", startAt: null, catchUp: "all" });
  const seconds = async () =>
    (await sql`select due_at from signalbox.delivery where subscription_id = ${id} order by 1`).map(
      (row) => row.due_at / 1000,
    );
  for (let turn = 0; (await seconds()).length < 4; turn++) {
    await Promise.all([
      api.patch("/calendars/always", { holidays: [`${2100 + (turn % 2)}-01-01`] }),
      api.patch("/shared-schedules/busy", { timezone: turn % 2 ? "UTC" : "Asia/Tokyo" }),
    ]);
  }
  await api.post("/shared-schedules/busy/pause");
  const due = await seconds();
  expect(due).toEqual(due.map((_, index) => due[0] + index));
});

test("an analyst's counts are of their own subscriptions", async () => {
  await api.post("/shared-schedules", { name: "seen", ...MONTH_END, calendar: "deployed" });
  await subscribe("not theirs", { schedule: "seen" });
  const analyst = await addAnalystToken(server, "ann");
  expect(await analyst.get("/shared-schedules/seen")).toMatchObject({ subscriptions: 0 });
  expect(await analyst.get("/calendars/deployed")).toMatchObject({ subscriptions: 0 });
});

test("the commands import an .ics file, and ask before they move anything", async () => {
  const cli = (...command: string[]) => runCli(command, { databaseUrl: engine.url });
  const file = engine.project.path("holidays.ics");
  await writeFile(
    file,
    "\uFEFFBEGIN:VCALENDAR\r\nBEGIN:VEVENT\r\nDTSTART;VALUE=DATE:" +
      `${new Date().getFullYear()}0503` +
      "\r\nSUMMARY:Été\r\nEND:VEVENT\r\nEND:VCALENDAR\r\n",
  );
  expect((await cli("calendars", "import", "imported", file, "--weekend", "fri,sat")).output).toMatch(
    /Created calendar/,
  );
  expect(await api.get("/calendars/imported")).toMatchObject({
    weekend: ["FRI", "SAT"],
    holidays: [{ name: "Été" }],
  });

  await api.post("/shared-schedules", { name: "by command", ...MONTH_END });
  const follower = await subscribe("by command", { schedule: "by command" });
  const edit = ["shared-schedules", "edit", "by command", "--calendar", "imported"];
  expect((await cli(...edit)).output).toMatch(/Applies to 1 subscription.*Add --yes/s);
  await cli(...edit, "--yes");
  expect(await nextOf(follower)).toBe("2090-04-30T09:00");
});
