import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";

// Garbage that lives for a moment is what makes V8 grow its young generation.
const script = (first) => `
import { getHeapSpaceStatistics } from "node:v8";
import { boundHeap } from "${new URL("./bound-heap.ts", import.meta.url).href}";
${first};
const recent = [];
for (let n = 0; n < 1e7; n++) {
  recent[n % 50_000] = { n };
  if (n % 10_000 === 0) await new Promise(setImmediate);
}
console.log(getHeapSpaceStatistics().find((space) => space.space_name === "new_space").space_size / 2 ** 20);`;

const youngMb = (first) =>
  Number(execFileSync(process.execPath, ["--import", "tsx", "--input-type=module", "-e", script(first)]));

test("V8 still obeys: a node's young generation stops growing short of its usual size", () => {
  expect(youngMb("boundHeap()")).toBeLessThan(youngMb(""));
});
