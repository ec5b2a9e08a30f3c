// Jobs of 20 ms on 8 workers, with the database on this host and 20 ms away, each way.
import { setTimeout as sleep } from "node:timers/promises";
import { createEngine } from "../lib/test-support/engine";
import { countJobs, removeJobs } from "../lib/test-support/jobs";
import { startTcpProxy } from "../lib/test-support/tcp-proxy";
import { until } from "../lib/test-support/until";
import { printTable, setting, whole } from "./support/report";

const SECONDS = setting("SECONDS_OF_LOAD", 10);
const DELAY_MS = setting("DELAY_MS", 20);
const CASES = {
  free: "No limit",
  limited: "`concurrency: 100`",
  rated: "1,000 a second",
  keyed: "1,000 keys of `concurrency: 1`",
};
const CONFIG = `const run = () => new Promise((resolve) => setTimeout(resolve, 20));
export default { tasks: [
  { name: "free", run },
  { name: "limited", concurrency: 100, run },
  { name: "rated", rateLimit: { max: 1000, per: "1s" }, run },
  { name: "keyed", concurrency: 1, concurrencyKey: "key", run },
] };`;

async function ratesAt(delayMs: number): Promise<number[]> {
  const engine = await createEngine(CONFIG);
  const proxy = await startTcpProxy(engine.url, delayMs);
  const rates: number[] = [];
  try {
    await engine.startNode({ name: "bench", databaseUrl: delayMs ? proxy.url : engine.url });
    for (const task of Object.keys(CASES)) {
      const completed = (): Promise<number> => countJobs(engine.sql, { task, state: "completed" });
      await engine.box.enqueueMany(
        Array.from({ length: 10_000 }, (_, n) => ({ task, payload: { key: n % 1000 } })),
      );
      await until("its workers have started", async () => (await completed()) > 500);
      const [from, before] = [performance.now(), await completed()];
      await sleep(SECONDS * 1000);
      rates.push((((await completed()) - before) / (performance.now() - from)) * 1000);
      await removeJobs(engine.sql, { state: "ready" });
      await engine.drain();
    }
  } finally {
    await engine.stop();
    await proxy.close();
  }
  return rates;
}

const [near, far] = [await ratesAt(0), await ratesAt(DELAY_MS)];
printTable(
  ["Jobs a second", "On this host", `${DELAY_MS} ms away`, "Ratio"],
  Object.values(CASES).map((name, at) => {
    const [here = NaN, there = NaN] = [near[at], far[at]];
    return [name, whole(here), whole(there), (there / here).toFixed(2)];
  }),
);
