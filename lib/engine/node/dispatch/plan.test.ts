import { expect, test } from "vitest";
import { Admission } from "./admission";
import { plan } from "./plan";
import { Rota, RoundRobin } from "./rota";

function lane(task, more = {}) {
  const { queue = "default" } = more;
  const figures = { priority: 0, head: { dueUs: 0 }, ready: 1000, more: true, limits: [] };
  return { id: `${queue} ${task}`, queue, task, ...figures, batch: 1, auto: true, ...more };
}
const quick = (task, more) => lane(task, { batch: 1000, expectedMs: 0.01, goesAhead: true, ...more });

function grantsOf(lanes, seats) {
  const { grants } = plan(lanes, seats, new RoundRobin(), new Admission().allowance());
  return grants.map(({ lane, worker, count }) => `${lane.task} ${count} to ${worker}`);
}

test("one worker's batch is filled from many short lanes, but not with a task that may be slow", () => {
  const lanes = [..."abc"].map((task) => quick(task, { ready: 30, more: false }));
  expect(grantsOf([...lanes, lane("unknown")], [{ worker: 1 }])).toEqual([
    "a 30 to 1",
    "b 30 to 1",
    "c 30 to 1",
  ]);
  expect(grantsOf([lane("unknown"), ...lanes], [{ worker: 1 }])).toEqual(["unknown 1 to 1"]);
});

test("no job is sent ahead while a more urgent one waits, or if it would hold a scarce place", () => {
  const soon = [{ worker: 1, soon: true }];
  expect(grantsOf([quick("a")], soon)).toEqual(["a 1000 to 1"]);
  expect(grantsOf([lane("urgent", { priority: -1 }), quick("a")], soon)).toEqual([]);
  expect(grantsOf([quick("a", { goesAhead: false })], soon)).toEqual([]);
});

test("queues take turns, whatever their numbers of lanes", () => {
  const lanes = [lane("a"), lane("b"), lane("c"), lane("only", { queue: "other" })];
  const seats = [1, 2, 3, 4].map((worker) => ({ worker }));
  expect(grantsOf(lanes, seats)).toEqual(["a 1 to 1", "only 1 to 2", "b 1 to 3", "only 1 to 4"]);
});

test("lanes whose jobs lie among each other's move on together, and none has less than its usual turn", () => {
  const lanes = [
    quick("rare", { density: 0.01 }),
    quick("some", { density: 0.03 }),
    quick("most", { density: 0.9 }),
  ];
  const others = [..."abcdefg"].map((task) => quick(task, { priority: 1 }));
  const seats = [1, 2, 3].map((worker) => ({ worker }));
  expect(grantsOf([...lanes, ...others], seats).slice(0, 3)).toEqual([
    "rare 100 to 1",
    "some 300 to 2",
    "most 1000 to 3",
  ]);
});

test("no seat goes to a less urgent lane while a more urgent one may have jobs that are uncounted", () => {
  const seats = [1, 2, 3].map((worker) => ({ worker }));
  const urgent = (undercounted) => lane("urgent", { priority: -1, ready: 1, more: false, undercounted });
  expect(grantsOf([urgent(true), lane("a")], seats)).toEqual(["urgent 1 to 1"]);
  expect(grantsOf([urgent(false), lane("a")], seats)).toHaveLength(3);
});

test("finding the front of 10,000 lanes compares only a few", () => {
  const turns = new RoundRobin();
  const rota = new Rota(turns);
  let reads = 0;
  for (let n = 0; n < 10_000; n++) {
    const each = lane(`task${n}`, { queue: `queue${n % 2}` });
    rota.add(Object.defineProperty(each, "priority", { get: () => (reads++, n === 7001 ? -1 : 0) }));
  }
  reads = 0;
  expect(rota.front(4, () => true).map(({ task }) => task)).toEqual(["task7001", "task1", "task0", "task3"]);
  expect(reads).toBeLessThan(50);
});
