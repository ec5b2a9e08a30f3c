// A node's memory while jobs return 0.9 MiB each, straight after many that returned nothing. Linux only.
import { readFileSync } from "node:fs";
import { createEngine } from "../lib/test-support/engine";
import { countJobs, hasLiveJobs } from "../lib/test-support/jobs";
import { until } from "../lib/test-support/until";
import { timed } from "./support/measure";
import { printTable, setting, whole } from "./support/report";

const JOBS = setting("JOBS", 30_000);
const CONFIG = `const large = "x".repeat(0.9 * 2 ** 20);
const run = ({ small }) => (small ? undefined : large);
export default { tasks: [{ name: "one at a time", run }, { name: "io", io: true, run }] };`;

const rows: string[][] = [];
for (const [task, count] of [
  ["one at a time", JOBS],
  ["io", JOBS / 10],
] as const) {
  const engine = await createEngine(CONFIG);
  try {
    const { pid } = await engine.startNode();
    const mb = (field: string): number =>
      (Number(
        new RegExp(`^${field}:\\s+(\\d+)`, "m").exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1],
      ) *
        1024) /
      1e6;
    const before = mb("VmRSS");
    const ms = await timed(async () => {
      await engine.box.enqueueMany(Array.from({ length: 5000 }, () => ({ task, payload: { small: true } })));
      for (let left = count; left > 0; left -= 5000)
        await engine.box.enqueueMany(Array.from({ length: Math.min(left, 5000) }, () => ({ task })));
      await until("all have ended", async () => !(await hasLiveJobs(engine.sql)), 3_600_000);
    });
    if ((await countJobs(engine.sql, { state: "completed", attempts: 1 })) !== count + 5000)
      throw new Error("Not every job completed at its first attempt");
    rows.push([task, whole(count), whole(ms / 1000), whole(before), whole(mb("VmHWM"))]);
  } finally {
    await engine.stop();
  }
}
printTable(["Task", "Large results", "Seconds", "The node before, MB", "At most, MB"], rows);
