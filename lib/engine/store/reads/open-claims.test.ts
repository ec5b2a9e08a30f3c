import { expect, onTestFinished, test } from "vitest";
import { createEngine } from "../../../test-support/engine";
import { RECORDING } from "../../../test-support/handler-records";
import { untilNoJobIsLive } from "../../../test-support/jobs";
import { countRowsRead } from "../../../test-support/rows-read";
import { until } from "../../../test-support/until";
import { readUsage } from "../limits/limits";
import { readJobs } from "./select-jobs";
import { jobActivity } from "./store-state";

const JOBS = 1000;
const CONFIG = `${RECORDING}
export default {
  queues: { other: {}, default: { prefetch: 5 } },
  tasks: [{ name: "long", queue: "other", run: gated(20) }, { name: "quick", run() {} }],
};`;

test("under an old transaction, a read of what is claimed finds a long job, and steps over none that have ended since", async () => {
  const engine = await createEngine(CONFIG);
  onTestFinished(() => engine.stop());
  const { sql, box } = engine;
  await engine.startNode({ name: "n" });
  await sql.begin("isolation level repeatable read", async (old) => {
    await old`select pg_current_xact_id()`;
    const { id } = await engine.job(await box.enqueue("long"), "running");
    await box.enqueueMany(Array(JOBS).fill({ task: "quick" }));
    await untilNoJobIsLive(sql, { task: "quick" });
    // A status that counts them all may be from before their outcomes were stored. One that counts a later job is not.
    await engine.run("quick");
    await until("the node has said so", async () => (await engine.status("n")).totalJobs === JOBS + 1);

    const { reply, read } = await countRowsRead(sql, async (tx) => {
      await tx`set local enable_seqscan = off`;
      return {
        claimed: [...(await readJobs(tx, { state: "live", claimed: true }, ["id"]))],
        used: [...(await readUsage(tx, [{ kind: "task", name: "long", max: 5 }])).values()][0].used,
        busy: (await tx`select busy from (${jobActivity(tx)}) activity`)[0].busy,
      };
    });
    expect(reply).toEqual({ claimed: [{ id }], used: 1, busy: true });
    expect(read).toBeLessThan(JOBS / 2);
  });
  await engine.drain();
});
