// Prints the rates of two drains of jobs without steps, as JSON. It also runs as a copy inside an earlier commit.
import { createEngine } from "../../lib/test-support/engine";
import { drainRate, median, repeat } from "../support/measure";

const engine = await createEngine(`export default { tasks: [{ name: "noop", run() {} }] };`);
const drain = (length: number): Promise<number> =>
  drainRate(
    engine,
    "bench",
    Array.from({ length }, () => ({ task: "noop" })),
  );
try {
  await engine.startNode({ name: "bench" });
  await drain(20_000);
  const batched = median(await repeat(3, () => drain(100_000)));
  await engine.set("queue", "default", "prefetch", "none");
  const singly = await drain(2000);
  console.log(JSON.stringify({ "100,000 no-op jobs": batched, "2,000 with `prefetch: none`": singly }));
} finally {
  await engine.stop();
}
