import { randomUUID } from "node:crypto";
import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { createTestDatabase, type TestDatabase } from "../../test-support/database";
import { until } from "../../test-support/until";
import { findingListener } from "../alerts/queue-alerts";
import { publishAlerts } from "../alerts/stored-settings";
import { getEventSummary } from "../events/api/summary";
import { changeEventSettings } from "../events/change-settings";
import { bufferLag } from "../events/detectors/buffer-lag";
import { getMarkers } from "../look-back/get-markers";
import { parseConfig } from "../parse-config";
import type { Detector } from "./detector";
import { listFindings } from "./list-findings";
import { watchOnce } from "./watcher/watcher";
import { worseOf } from "./worst-moment";

let db: TestDatabase;
beforeAll(async () => void (db = await createTestDatabase()));
afterAll(() => db.drop());
beforeEach(async () => {
  await db.sql`
    truncate signalbox.finding, signalbox.finding_watch, signalbox.finding_mute, signalbox.alert, signalbox.event_flush,
      signalbox.override`;
  await setChannels({ name: "Ops" });
  await pass(bufferLag);
});

function setChannels(...channels: object[]): Promise<void> {
  const hooks = channels.map((each) => ({ type: "webhook", url: "http://127.0.0.1:1/unused", ...each }));
  return publishAlerts(db.sql, parseConfig({ alerts: { channels: hooks } }));
}

async function pass(...detectors: Detector[]): Promise<void> {
  await db.sql`update signalbox.finding_watch set next_at = now()`;
  await watchOnce({
    sql: db.sql,
    log: { warn: expect.unreachable },
    detectors,
    listeners: [findingListener],
  });
}

const subject = { type: "task", name: "a" };
const blank = { cause: "a", severity: "warning", subject, evidence: { facts: [], links: [] }, remedies: [] };

/** One pass, in which only the detector of this kind sees anything. */
function see(seen?: object, kind = "stuck-job"): Promise<void> {
  const detectors = ["starved-pool", "stuck-job"].map((each) => ({
    kind: each,
    detect: async () => (seen && each === kind ? [{ ...blank, summary: "", ...seen }] : []),
  }));
  return pass(...detectors);
}

async function close(look: () => Promise<void>): Promise<void> {
  await look();
  await db.sql`update signalbox.finding set clearing_since = clearing_since - interval '5 s'`;
  await look();
}

const finding = async () => (await listFindings(db.sql, { limit: 1, state: "all" })).items[0];
const marker = async () => (await getMarkers(db.sql, {})).items.find(({ type }) => type === "finding");
const alerts = () =>
  db.sql`select channel, event, content ->> 'text' as text from signalbox.alert order by id`;

const stage = (agoMs: number, movedAgoMs: number | null = null) => db.sql`
  insert into signalbox.event_flush (collector_id, number, at, reason, count, dropped, oldest_at, moved_at)
  values (${randomUUID()}, 1, now(), 'idle', 3, false, now() - ${agoMs}::int * interval '1 ms',
    now() - ${movedAgoMs}::int * interval '1 ms')`;

test("an open finding tells of the present, and Look-back, its closing and the alert of its worst moment", async () => {
  const evidence = { facts: [{ label: "Error", value: "a\0b" }], links: [] };
  for (const summary of ["2 stuck", "2 stuck"]) await see({ summary, harm: { extent: [2] } });
  await see({ summary: "8 held", severity: "critical", evidence, harm: { extent: [8] } }, "starved-pool");
  await see({ summary: "1 stuck", harm: { extent: [1] } });
  const worst = { kind: "starved-pool", severity: "critical", summary: "8 held" };
  expect(await finding()).toMatchObject({ kind: "stuck-job", summary: "1 stuck" });
  expect(await marker()).toMatchObject(worst);

  await see();
  expect(await finding()).toMatchObject({ ...worst, state: "open" });
  await close(see);
  expect(await finding()).toMatchObject({ ...worst, evidence, state: "closed" });
  expect(await marker()).toMatchObject(worst);
  expect((await alerts()).at(-1)?.text).toMatch(/At its worst: 8 held$/);
});

test.each([
  [
    "a lock that was ended while its job ran on",
    [
      [60, "lock", 1],
      [62, "line", 1],
      [100, "line", 1],
    ],
    60,
  ],
  [
    "a line that outlasted the lock before it",
    [
      [20, "lock", 1],
      [22, "line", 1],
      [100, "line", 1],
    ],
    100,
  ],
  [
    "more jobs on another line",
    [
      [60, "lock", 1],
      [62, "line", 2],
    ],
    62,
  ],
  [
    "jobs that were killed a few at a time",
    [
      [60, "line", 1],
      [62, "line", 0],
    ],
    60,
  ],
  [
    "a stack that can no longer be had",
    [
      [20, "lock", 1],
      [22, undefined, 1],
      [100, undefined, 1],
    ],
    20,
  ],
])("the worst moment of %s", (_, later, expected) => {
  const moments = [[0, later[0][1], 1], ...later].map(([seconds, diagnosis, jobs]) => ({
    ...blank,
    at: seconds * 1000,
    diagnosis,
    extent: [jobs, seconds],
  }));
  expect(moments.reduce(worseOf, null).at).toBe(expected * 1000);
});

test("events that slow settings held up blame no lock once the settings are restored", async () => {
  await changeEventSettings(db.sql, { stagingInterval: 60_000 }, "ana");
  await changeEventSettings(db.sql, { maxFlushInterval: 5000 }, "ben");
  await stage(30_000);
  for (let time = 0; time < 2; time++) await pass(bufferLag);
  const { summary } = await finding();
  expect(summary).toMatch(/ben's change to maxFlushInterval, and ana's change to stagingInterval/);

  // No mover has come to them yet.
  await changeEventSettings(db.sql, { stagingInterval: null, maxFlushInterval: null }, "ana");
  await pass(bufferLag);
  expect((await finding()).summary).toBe(summary);
  await db.sql`update signalbox.event_flush set moved_at = now()`;
  await close(() => pass(bufferLag));
  expect(await finding()).toMatchObject({ state: "closed", summary });
  expect((await alerts()).at(-1)?.text).toContain(summary);
});

test("staged events that stay unmoved under the same settings are blamed on the move", async () => {
  await stage(30_000);
  const raised = await until("it opens", () => pass(bufferLag).then(finding));
  expect(raised.summary).toMatch(/^Staged events are not being moved/);
});

test("the longest delay is that of events which came under the present settings", async () => {
  await stage(60_000, 20_000);
  expect((await getEventSummary(db.sql)).moved.longestDelayMs).toBe(40_000);
  await changeEventSettings(db.sql, { stagingInterval: 100 }, "ana");
  await db.sql`update signalbox.override set changed_at = now() - interval '21 s'`;
  await stage(5000, 4200);
  expect(await getEventSummary(db.sql)).toMatchObject({
    worstCaseMs: 1100,
    moved: { events: 6, longestDelayMs: 800, medianDelayMs: 800 },
  });
});

test("a channel hears once of an open finding from when it is added, or takes its kind, and then of its closing", async () => {
  for (let time = 0; time < 2; time++) await see({ summary: "First" });
  await setChannels(
    { name: "Ops" },
    { name: "Late" },
    { name: "Pools", kinds: ["starved-pool"] },
    { name: "Pager", minSeverity: "critical" },
  );
  for (let time = 0; time < 2; time++) await see({ summary: "Second" });
  await see({ summary: "Third" }, "starved-pool");
  await close(see);
  const told = await alerts();
  expect(told.slice(0, 3).map(({ channel, text }) => `${channel} ${text}`)).toEqual([
    "Ops First",
    "Late Second",
    "Pools Third",
  ]);
  expect(
    told
      .slice(3)
      .map(({ channel, event }) => `${channel} ${event}`)
      .sort(),
  ).toEqual(["Late closed", "Ops closed", "Pools closed"]);
});

test("a channel added during a mute hears nothing until it ends", async () => {
  for (let time = 0; time < 2; time++) await see({});
  await db.sql`insert into signalbox.finding_mute values ('a', now() + interval '1 hour', 'ana')`;
  await setChannels({ name: "Late" });
  await see({});
  expect(await alerts()).toEqual([]);
  await db.sql`update signalbox.finding_mute set until = now()`;
  await see({});
  expect(await alerts()).toMatchObject([{ channel: "Late", event: "opened" }]);
});

test("a late channel is told how long a guard has yet to wait, and of no guard once a person has taken over", async () => {
  const guards = [{ name: "Kill", kind: "stuck-job", remedy: "kill-jobs", after: "10m" }];
  const remedies = [{ id: "kill-jobs", label: "Kill the jobs", preview: "", steps: [] }];
  async function notesFor(name: string): Promise<string[]> {
    const channels = [{ name, type: "webhook", url: "http://127.0.0.1:1/unused" }];
    await publishAlerts(db.sql, parseConfig({ alerts: { channels, guards } }));
    for (let time = 0; time < 2; time++) await see({ remedies });
    const [{ content }] = await db.sql`select content from signalbox.alert where channel = ${name}`;
    return content.notes;
  }
  expect(await notesFor("First")).toEqual([
    'The guard "Kill" will apply "Kill the jobs" in 10 min, if this lasts.',
  ]);
  await db.sql`update signalbox.finding set opened_at = opened_at - interval '390 s'`;
  expect(await notesFor("Late")).toEqual([expect.stringMatching(/ in 3 min/)]);
  await db.sql`update signalbox.finding set acknowledged_at = now(), acknowledged_by = 'ana'`;
  expect(await notesFor("Later")).toEqual([]);
});
