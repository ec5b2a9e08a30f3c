// Calls that each wait for a local server, on default settings and from a cold start, with and without `io: true`.
// Linux only.
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { createEngine } from "../lib/test-support/engine";
import { countJobs, hasLiveJobs } from "../lib/test-support/jobs";
import { descendantsOf } from "../lib/test-support/processes";
import { timed } from "./support/measure";
import { totalPssMb } from "./support/memory";
import { printTable, setting, whole } from "./support/report";

const CALLS = setting("CALLS", 300);
const CALL_MS = setting("CALL_MS", 2000);
// Without the flag the time grows with the count, so a few rounds of the pool show the rate.
const CALLS_WITHOUT = setting("CALLS_WITHOUT", 32);

const partner = createServer((_request, reply) => void setTimeout(() => reply.end("ok"), CALL_MS));
await once(partner.listen(0, "127.0.0.1", 2048), "listening");
const url = `http://127.0.0.1:${(partner.address() as AddressInfo).port}`;

async function measure(io: boolean, calls: number): Promise<string[]> {
  const engine = await createEngine(`import { defineConfig, defineTask } from "signalbox";
    export default defineConfig({ tasks: [defineTask({ name: "call", io: ${io},
      run: async (_, { signal }) => (await fetch("${url}", { signal })).text() })] });`);
  try {
    const { pid } = await engine.startNode();
    let peakMb = 0;
    const ms = await timed(async () => {
      await engine.box.enqueueMany(Array.from({ length: calls }, () => ({ task: "call" })));
      for (let looks = 1; await hasLiveJobs(engine.sql); looks++) {
        if (looks % 10 === 0) peakMb = Math.max(peakMb, totalPssMb(pid));
        await sleep(25);
      }
    });
    const count = await countJobs(engine.sql, { state: "completed", attempts: 1 });
    if (count !== calls) throw new Error(`${count} of ${calls} jobs completed at their first attempt`);
    const figures = [(calls / ms) * 1000, descendantsOf(pid).length, peakMb].map(whole);
    return [String(io), whole(calls), (ms / 1000).toFixed(1), ...figures];
  } finally {
    await engine.stop();
  }
}

try {
  printTable(
    ["io", `Calls of ${whole(CALL_MS)} ms`, "Seconds", "Calls a second", "Workers", "Peak PSS, MB"],
    [await measure(false, CALLS_WITHOUT), await measure(true, CALLS)],
  );
} finally {
  partner.close().closeAllConnections();
}
