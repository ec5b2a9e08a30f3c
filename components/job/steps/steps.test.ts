import { expect, test } from "vitest";
import type { Step } from "../../../lib/features/steps/model/api";
import { layOutGraph, runSideBySide } from "./graph-layout";
import { readSteps, stepsOf } from "./read-steps";
import { foldLoops, withFaults } from "./step-rows";
import { timeScale } from "./time-scale";

function step(name: string, position: number, nextPosition: number | null, more: Partial<Step> = {}): Step {
  return { name, position, nextPosition, kind: "step", state: "completed", undoes: null, ...more } as Step;
}

const times = <T>(length: number, make: (n: number) => T): T[] => Array.from({ length }, (_, n) => make(n));
const lettered = (n: number): string =>
  String(n).replace(/\d/g, (digit) => "ghijklmnop".charAt(Number(digit)));
const edgesOf = (steps: Step[]): string[] =>
  layOutGraph(foldLoops(steps), null).edges.map(([from, to]) => `${from.name}>${to.name}`);

test("5 ms steps keep their width beside a sleep of three days, and even steps are drawn to scale", () => {
  const days = 3 * 86_400_000;
  const scale = timeScale([0, 5, 10, 10 + days, 15 + days]);
  expect(scale.cuts).toMatchObject([{ ms: days, width: 15 }]);
  expect(scale.at(5)).toBeCloseTo(85 / 3);
  expect(scale.at(15 + days) - scale.at(10 + days)).toBeCloseTo(85 / 3);
  expect(timeScale([0, 2000, 4000, 8000])).toMatchObject({ cuts: [] });
  expect(timeScale([0, days]).at(days / 2)).toBeCloseTo(50);
  expect(timeScale([7, 7]).at(7)).toBe(0);
});

test("the graph has an edge only where no other step lies between, and none behind a node", () => {
  const steps = [step("a", 0, 1), step("slow", 1, 4), step("b", 2, 3), step("c", 3, 4), step("end", 4, null)];
  expect(edgesOf(steps)).toEqual(["a>slow", "a>b", "b>c", "slow>end", "c>end"]);
  const { nodes } = layOutGraph(foldLoops(steps), null);
  expect(nodes.map(({ column, lane }) => `${column},${lane}`)).toEqual(["0,0", "1,0", "1,1", "2,1", "3,0"]);
  expect(runSideBySide(steps)).toBe(true);
  expect(runSideBySide([step("a", 0, 1), step("b", 1, null)])).toBe(false);
});

test("a step stays in line with the one that it follows", () => {
  const steps = [step("slow", 0, 3), step("quick", 1, 2), step("next", 2, 3)];
  expect(layOutGraph(foldLoops(steps), null).nodes.map(({ lane }) => lane)).toEqual([0, 1, 1]);
});

test("a wide or a long graph stays small, and keeps the step that failed", () => {
  const state = (n: number): Partial<Step> => (n === 777 ? { state: "failed" } : {});
  const wide = times(1000, (n) => step(lettered(n), n, 1000, state(n)));
  const long = times(10_000, (n) => step(lettered(n), n, n + 1, state(n)));
  for (const [steps, nodes, omitted] of [
    [wide, 8, 0],
    [long, 30, 9970],
  ] as const) {
    const graph = layOutGraph(foldLoops(steps), null);
    expect([graph.nodes.length, graph.omitted]).toEqual([nodes, omitted]);
    expect(graph.nodes.map(({ name }) => name)).toContain(lettered(777));
  }
});

test("a loop is one row, with its faults and the open step under it", () => {
  const loop = times(1000, (n) => step(`send-${n}`, n + 1, n + 2, n === 500 ? { state: "failed" } : {}));
  const rows = withFaults(foldLoops([step("list", 0, 1), ...loop, step("end", 1001, 1002)]), "send-7");
  expect(rows.map(({ name }) => name)).toEqual(["list", "send-#", "send-7", "send-500", "end"]);
});

test("only the pages that can have changed are read again, and a step on another learns of its undo", async () => {
  const all = [step("a", 0, 1), step("b", 1, null, { state: "waiting" }), step("c", 2, 3)];
  const asked: number[] = [];
  async function read(cursor = "0") {
    const at = Number(cursor);
    asked.push(at);
    return { items: all.slice(at, at + 1), nextCursor: at + 1 < all.length ? String(at + 1) : null };
  }
  const first = await readSteps(read);
  all.push(step("undo:a", 3, 4, { kind: "undo", undoes: "a" }));
  const second = await readSteps(read, first);
  expect(asked).toEqual([0, 1, 2, 1, 2, 3]);
  expect(stepsOf(second).map(({ state }) => state)).toEqual(["undone", "waiting", "completed", "completed"]);
});
