// @module-tag slow
import { afterAll, beforeAll, expect, test } from "vitest";
import { createProject } from "../../lib/test-support/project";
import { canMount } from "../../lib/test-support/tmpfs";
import { check } from "./check";
import { BROKEN_GUARD, FAULTS } from "./faults";
import { startRig } from "./rig";
import { runChaos } from "./run";

// A short run. How soon work resumes is a matter of time, so only `npm run chaos` holds it to its bound.

const SHORT = [
  "kill-worker",
  "kill-node",
  "freeze-host",
  "silence-node",
  "failover",
  "eat-memory",
  "step-clock",
  "standby",
  ...(canMount() ? ["fill-disk"] : []),
];
const broken = (evidence) => check(evidence).filter(({ violations }) => violations.length > 0);

let rig, evidence;
beforeAll(async () => {
  rig = await startRig(createProject().root, 3000);
  const kinds = Object.fromEntries(SHORT.map((kind) => [kind, FAULTS[kind]]));
  evidence = await runChaos(rig, { seed: 1, kinds, faults: SHORT.length, jobs: 2000 });
}, 400_000);
afterAll(() => rig?.stop());

test("every promise holds through kills, a frozen host, a silent network, a hog and the faults of the database", () => {
  expect(broken(evidence)).toEqual([]);
  expect(evidence.runs.size).toBeGreaterThanOrEqual(2000);
});

const markOf = ({ told }, task) => [...told.committed].find(([, job]) => job.task === task)[0];
const jobOf = (e, task) => e.jobs.get(e.told.committed.get(markOf(e, task)).id);

test.each([
  ["No committed job", (e) => e.runs.delete(markOf(e, "quick"))],
  ["A job that was rolled back", (e) => e.told.rolledBack.add(markOf(e, "quick"))],
  ["One request", (e) => (jobOf(e, "quick").rows = 2)],
  ["A killed job", (e) => e.told.kills.set(e.told.committed.get(markOf(e, "quick")).id, 0)],
  ["A handler that eats", (e) => (jobOf(e, "hog").texts = null)],
  ["Each row", (e) => e.watched.push("without a job")],
  ["A sync write", (e) => e.told.writes.set("never written", true)],
  ["A fan-out", (e) => (e.runs.get(`${markOf(e, "spread")}/settled`)[0].from = 0)],
  ["Each due occurrence", (e) => e.deliveries.push(...e.deliveries)],
  ["An event", (e) => e.events.push("twice", "twice")],
  ["Every waiting job", (e) => e.told.waiting.unexplained.push("7") && e.told.waiting.seen++],
  ["The error", (e) => (jobOf(e, "flaky").texts = [])],
  ["A payload", (e) => (jobOf(e, "echo").texts[1] += " ")],
  ["An operator's change", (e) => e.told.limits.push(999_999)],
])("evidence that is tampered with fails the check: %s", (start, tamper) => {
  const copy = structuredClone(evidence);
  tamper(copy);
  expect(broken(copy).map(({ promise }) => promise.slice(0, start.length))).toEqual([start]);
});

test("with the claim's guard broken, the checker finds attempts that overlap", async () => {
  const after = await runChaos(rig, { seed: 2, kinds: { broken: BROKEN_GUARD }, faults: 1, jobs: 0 });
  expect(broken(after).map(({ promise }) => promise)).toContainEqual(
    expect.stringMatching(/^No two attempts/),
  );
});
