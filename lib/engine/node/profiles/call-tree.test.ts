import { expect, test } from "vitest";
import { CallTree, MOST_NODES } from "./call-tree";

const mapper = {
  frameOf: (frame) => (frame.file === "engine" ? undefined : { ...frame, user: frame.file === "user" }),
  lineOf: (line) => ({ file: "user", line }),
};
const ALL = { from: 0, to: Infinity, endedAt: Infinity };

/** A sample each millisecond, of stacks written as "file/function, file/function". */
function sliceOf(stacks: string[], line = 1) {
  const nodes = [{ id: 1, callFrame: {}, children: [] }];
  const samples = stacks.map((stack) => {
    let parent = nodes[0];
    for (const frame of stack.split(", ")) {
      const [url, functionName] = frame.split("/");
      const callFrame = { url, functionName, lineNumber: 0, columnNumber: 0 };
      const node = { id: nodes.length + 1, callFrame, children: [], positionTicks: [{ line, ticks: 1 }] };
      parent.children.push(nodes.push(node));
      parent = node;
    }
    return parent.id;
  });
  return { nodes, samples, startTime: 0, timeDeltas: samples.map(() => 1000) };
}
const namesIn = (tree) => tree.toProfile().nodes.map(({ callFrame }) => callFrame.functionName);

test("a stack starts at the user's code, and a call into the engine is one frame", () => {
  const tree = new CallTree(mapper);
  tree.add(sliceOf(["node:x/tick, engine/run, user/handler, engine/log, engine/tell, node:fs/write"]), ALL);
  expect(namesIn(tree)).toEqual(["(root)", "handler", "(signalbox)"]);
  expect(tree.busy).toBe(1);
});

test("neither the engine's own work nor a collection makes a job busy", () => {
  const tree = new CallTree(mapper);
  tree.add(sliceOf(["/(idle)", "node:x/tick, engine/scan", "/(garbage collector)"]), ALL);
  expect(tree.busy).toBe(0);
});

test("lines that the next job ran in the same function are left out", () => {
  const tree = new CallTree(mapper);
  tree.add(sliceOf(["user/handler"], 5), ALL);
  const last = sliceOf(["user/handler"], 9);
  tree.add({ ...last, samples: [2, 2], timeDeltas: [2000, 2000] }, { ...ALL, endedAt: 3 });
  expect(tree.toProfile().nodes[1]).toMatchObject({ hitCount: 2, positionTicks: [{ line: 5, ticks: 2 }] });
});

test("past the most nodes, samples are counted to their callers", () => {
  const tree = new CallTree(mapper);
  const stacks = Array.from({ length: MOST_NODES + 50 }, (_, index) => `user/handler, user/f${index}`);
  tree.add(sliceOf(stacks), ALL);
  const { nodes, samples } = tree.toProfile();
  expect([nodes.length, samples.length, tree.truncated]).toEqual([MOST_NODES, stacks.length, true]);
  expect(nodes[1].hitCount).toBe(52);
});
