// @module-tag slow
import { execFileSync } from "node:child_process";
import { afterAll, beforeAll, expect, test } from "vitest";
import { OLD_GROWTH } from "../../runtime/bound-heap";
import { SMALL } from "../../runtime/heap-flags";
import { createEngine } from "../../test-support/engine";
import { until } from "../../test-support/until";

// Garbage that lives for a moment is what makes V8 grow its young generation.
const CONFIG = `import { getHeapSpaceStatistics } from "node:v8";
const kept = [];
export default {
  pools: { default: { workers: 1, burst: 0 } },
  tasks: [{ name: "churn", run({ keepMb = 0 }) {
    kept.push(Buffer.alloc(keepMb * 2 ** 20, 1));
    const recent = [];
    for (let n = 0; n < 3e6; n++) recent[n % 20_000] = { n };
    return getHeapSpaceStatistics().find((space) => space.space_name === "new_space").space_size / 2 ** 20;
  } }],
};`;

// Left alone, it reaches this on Node 20 and twice this on Node 26, where loading a worker already takes it to 16.
const GROWN_MB = 32;

let engine;
beforeAll(async () => void (engine = await createEngine(CONFIG)));
afterAll(() => engine.stop());

const youngMb = async (payload = {}) => (await engine.run("churn", payload)).result;

test("V8 still has the flags that a worker or a node flips at run time", () => {
  const known = execFileSync(process.execPath, ["--v8-options"], { encoding: "utf8" });
  for (const flag of [...SMALL.split(" "), OLD_GROWTH])
    expect(known).toContain(`${flag.replace(/=.*/, "")} (`);
});

test("V8 still obeys them: a worker's young heap stays small under light jobs, and grows once they prove heavy", async () => {
  const node = await engine.startNode();
  const light = await youngMb();
  expect(await youngMb()).toBeLessThanOrEqual(light);
  expect(light).toBeLessThan(GROWN_MB);
  await youngMb({ keepMb: 64 });
  await until("the heap has room", async () => (await youngMb()) >= GROWN_MB);
  await node.stop();
});

test("a heap that the user has sized is left to grow", async () => {
  const node = await engine.startNode({ env: { NODE_OPTIONS: "--max-semi-space-size=16" } });
  await expect.poll(youngMb, { timeout: 20_000 }).toBeGreaterThanOrEqual(GROWN_MB);
  await node.stop();
});
