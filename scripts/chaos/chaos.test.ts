// @module-tag slow
import { afterAll, beforeAll, expect, test } from "vitest";
import { createProject } from "../../lib/test-support/project";
import { canMount } from "../../lib/test-support/tmpfs";
import { check } from "./check";
import { BROKEN_GUARD, FAULTS } from "./faults";
import { ORDER_CHECKS } from "./orders/check";
import { FORGOTTEN_STEPS } from "./orders/forgotten-steps";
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

// The first order kills its own worker three times, and is undone.
const runsOf = ({ orders }, name) => orders.runs.get(`${orders.placed[0].mark}/${name}`);
const givenOf = ({ orders }, name) => orders.given.get(`${orders.placed[0].mark}/${name}`);
const shipped = ({ orders }) => orders.placed.find(({ doomed }) => !doomed);
const later = (run, notes = run.notes) => ({ ...run, node: "other", from: 1e15, to: 1e15, notes });

test("a `step.sql`, a plain step and an undo were each cut short, and each check of orders had cases", () => {
  for (const name of ["reserve", "charge", "refund"]) expect(runsOf(evidence, name)[0].returned).toBe(false);
  for (const cases of Object.values(ORDER_CHECKS)) expect([...cases(evidence)].length).toBeGreaterThan(1);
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
  ["An order completes", (e) => e.jobs.delete(shipped(e).jobId)],
  ["Each `step.sql`", (e) => e.orders.ledger.push(e.orders.ledger[0])],
  ["Each `step.sql`", (e) => e.orders.ledger.pop()],
  ["No finished step", (e) => runsOf(e, "charge").push(later(runsOf(e, "charge").at(-1)))],
  ["No finished step", (e) => givenOf(e, "label").push(later(givenOf(e, "label")[0], ["another child"]))],
  ["A step that is cut short", (e) => (runsOf(e, "charge")[0].notes[0] = "another key")],
  [
    "A step that is cut short",
    (e) => runsOf(e, "refund").forEach((run) => (run.notes[0] = runsOf(e, "charge")[0].notes[0])),
  ],
  ["A step that is cut short", (e) => runsOf(e, "charge").splice(1)],
  ["Each message", (e) => e.orders.given.set(`${shipped(e).mark}/paid`, givenOf(e, "paid"))],
  ["Each message", (e) => e.orders.untaken.push(givenOf(e, "paid")[0].notes[0])],
  ["Each message", (e) => givenOf(e, "paid").splice(0)],
  ["Undos", (e) => (runsOf(e, "release")[0].from = 0)],
  [
    "Undos",
    (e) =>
      runsOf(e, "unpack").push(
        later(runsOf(e, "unpack")[0], [runsOf(e, "unpack")[0].notes[0], "a later turn"]),
      ),
  ],
  [
    "Undos",
    (e) => runsOf(e, "unpack").push({ ...runsOf(e, "unpack").at(-1), from: runsOf(e, "unpack").at(-1).to }),
  ],
  ["Undos", (e) => e.orders.runs.delete(`${e.orders.placed[0].mark}/refund`)],
  [
    "Undos",
    (e) => e.orders.runs.set(`${shipped(e).mark}/refund`, [later(runsOf(e, "refund").at(-1), ["its key"])]),
  ],
])("evidence that is tampered with fails the check: %s", (start, tamper) => {
  const copy = structuredClone(evidence);
  tamper(copy);
  expect(broken(copy).map(({ promise }) => promise.slice(0, start.length))).toEqual([start]);
});

test("with the claim's guard broken and steps forgotten, the checker finds the overlap and the repeats", async () => {
  const kinds = { broken: BROKEN_GUARD, forgotten: FORGOTTEN_STEPS };
  const after = await runChaos(rig, { seed: 2, kinds, faults: 2, jobs: 0 });
  const promises = broken(after).map(({ promise }) => promise);
  for (const start of [
    /^No two attempts/,
    /^Each `step.sql`/,
    /^No finished step/,
    /^A step that is cut short/,
  ])
    expect(promises).toContainEqual(expect.stringMatching(start));
});
