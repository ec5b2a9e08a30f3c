import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { createTestDatabase, type TestDatabase } from "../../../test-support/database";
import { nodeLost } from "../../nodes/detectors/node-lost";
import type { Detector, Observation } from "../detector";
import { listFindings } from "../list-findings";
import { watchOnce } from "./watcher";

let db: TestDatabase;
let told: string[];
let warnings: string[];
let seen: Partial<Observation>[];

const blank = { severity: "warning", subject: { type: "task", name: "a" }, summary: "", remedies: [] };
const scripted = {
  kind: "stuck-job",
  detect: async () => seen.map((each) => ({ ...blank, evidence: { facts: [], links: [] }, ...each })),
} as Detector;
const broken: Detector = {
  kind: "stuck-job",
  order: 1,
  detect: () => Promise.reject(new Error("No such table")),
};

beforeAll(async () => void (db = await createTestDatabase()));
afterAll(() => db.drop());
beforeEach(async () => {
  await db.sql`truncate signalbox.finding, signalbox.finding_mute, signalbox.finding_watch, signalbox.node`;
  [told, warnings, seen] = [[], [], []];
  await watch();
});

function watch(detectors = [scripted]): Promise<number> {
  const listener = async (_, { type, finding }) =>
    void told.push(`${type} ${finding.cause}${finding.mutedUntil ? " muted" : ""}`);
  const log = { warn: (message) => warnings.push(message) };
  return watchOnce({ sql: db.sql, log, detectors, listeners: [{ onChange: listener }] });
}

/** Makes the next pass due, and has three watchers race for it. */
async function pass(detectors = [scripted]): Promise<void> {
  await db.sql`update signalbox.finding_watch set next_at = now()`;
  await Promise.all([watch(detectors), watch(detectors), watch(detectors)]);
}

async function see(...passes: string[]): Promise<void> {
  for (const causes of passes) {
    seen = [...causes].map((cause) => ({ cause }));
    await pass();
  }
}

const age = (seconds: number) =>
  db.sql`update signalbox.finding set clearing_since = clearing_since - ${seconds}::int * interval '1 s'`;

test("a cause seen once opens nothing, and one that flickers is one finding, however many watch", async () => {
  await see("a", "", "a", "");
  expect(told).toEqual([]);
  await see("a", "a", "", "a", "", "", "a", "");
  expect(told).toEqual(["opened a"]);
  await age(5);
  await see("");
  expect(told).toEqual(["opened a", "closed a"]);
});

test("a cause that keeps coming back must stay away for longer", async () => {
  for (let time = 0; time < 3; time++) {
    await see("a", "a", "");
    await age(5);
    await see("");
  }
  expect(told.at(-1)).toBe("opened a");
  await age(60);
  await see("");
  expect(told).toHaveLength(6);
});

test("it escalates once, and is listed before milder ones", async () => {
  await see("ab", "ab");
  for (const severity of ["critical", "warning", "critical"] as const) {
    seen = [{ cause: "a", severity }, { cause: "b" }];
    await pass();
  }
  expect(told).toEqual(["opened a", "opened b", "escalated a"]);
  const first = await listFindings(db.sql, { limit: 1 });
  const second = await listFindings(db.sql, { limit: 1, cursor: first.nextCursor ?? "" });
  expect([first.items[0]?.cause, second.items[0]?.cause, second.nextCursor]).toEqual(["a", "b", null]);
  expect((await listFindings(db.sql, { limit: 9, to: new Date(0) })).items).toEqual([]);
});

test("a mute holds for the cause, and its end is told", async () => {
  await db.sql`insert into signalbox.finding_mute values ('a', now() + interval '1 hour', 'test')`;
  await see("a", "a");
  await db.sql`update signalbox.finding_mute set until = now()`;
  await see("a", "a");
  expect(told).toEqual(["opened a muted", "unmuted a"]);
});

test("a detector that fails neither closes its findings nor stops the others", async () => {
  await see("a", "a", "");
  await age(60);
  seen = [{ cause: "b" }];
  for (let time = 0; time < 2; time++) await pass([broken, { ...scripted, kind: "no-node" }]);
  expect(told).toEqual(["opened a", "opened b"]);
  expect(warnings).toEqual(["Cannot look for stuck-job, will keep trying: No such table"]);
});

test("just after an outage, nothing closes and no node is lost", async () => {
  const shift = (key: string) => db.sql`
    update signalbox.finding_watch
    set state = jsonb_set(state::jsonb, array[${key}::text], to_jsonb((state ->> ${key}::text)::float8 - 60000))::json`;
  await see("a", "a", "");
  await age(60);
  await shift("passedAt");
  await db.sql`
    insert into signalbox.node (name, host, pid, version, code_version, state, lease_until, declares, status)
    values ('one', 'h', 1, '', '', 'running', now() - interval '45 s', '{"tasks":[],"queues":{}}', '{"pools":[],"workers":[]}')`;
  for (let time = 0; time < 3; time++) await pass([nodeLost, scripted]);
  expect(told).toEqual(["opened a"]);
  await shift("watchedSince");
  for (let time = 0; time < 2; time++) await pass([nodeLost, scripted]);
  expect(told).toEqual(["opened a", "closed a", "opened node-lost:one"]);
});
