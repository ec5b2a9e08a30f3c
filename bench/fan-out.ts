// Remote waits with and without a hand-off, and a large fan-out beside the plain drain rate.
// BENCH_SCALE=0.1 runs it at a tenth of the size.
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { spawnConsole, type NodeProcess } from "../lib/test-support/cli";
import { createEngine, type Engine } from "../lib/test-support/engine";
import { drainRate, median, repeat, spread, timed } from "./support/measure";

const SCALE = Number(process.env.BENCH_SCALE ?? 1);
const RUNS = SCALE < 1 ? 1 : 3;
const WAITS = Math.ceil(500 * SCALE);
const WAIT_MS = 2000;
// Blocking, all of them would take over eight minutes.
const BLOCKING_WAITS = 6;
const ITEMS = Math.ceil(100_000 * SCALE);

const config = (pools: object): string => `export default { pools: ${JSON.stringify(pools)}, tasks: [
  { name: "noop", run() {} },
  { name: "remote", run: async ({ input }) => (await fetch(input)).text() },
  { name: "hand-off", run: (item, ctx) => ctx.handOff("remote", item) },
  { name: "fan", coordinator: true, run: ({ count, ...options }, ctx) =>
      ctx.fanOut({ targets: (function* () { for (let n = 0; n < count; n++) yield n; })(), ...options }) },
] };`;

async function fresh<T>(
  pools: object,
  measure: (engine: Engine, node: NodeProcess) => Promise<T>,
): Promise<T> {
  const engine = await createEngine(config(pools));
  const node = await engine.startNode({ name: "bench" });
  try {
    return await measure(engine, node);
  } finally {
    await node.kill();
    await engine.stop();
  }
}

/** From the enqueue of the coordinator until it has settled. `watch` is called while it is live. */
async function fanOut(
  { box, sql }: Engine,
  options: { count: number; stages: string[]; input?: string },
  watch?: (parent: { state: string; version: string }) => void,
): Promise<{ id: string; ms: number }> {
  let id = "";
  const ms = await timed(async () => {
    id = await box.enqueue("fan", options);
    for (;;) {
      const [parent] = await sql<{ state: string; version: string }[]>`
        select state, xmin::text as version from signalbox.live_job where id = ${id}::bigint`;
      if (!parent) return;
      watch?.(parent);
      await sleep(10);
    }
  });
  const { completed } = await box.result<{ completed: number }>(id);
  if (completed !== options.count) throw new Error(`${completed} of ${options.count} targets completed`);
  return { id, ms };
}

async function remoteWaits(): Promise<Record<string, string>> {
  const server = createServer((_request, response) => void setTimeout(() => response.end("done"), WAIT_MS));
  await once(server.listen({ port: 0, host: "127.0.0.1", backlog: 2048 }), "listening");
  const input = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const run = (count: number, stage: string): Promise<number> =>
    fresh(
      { default: { workers: 2, burst: 0 } },
      async (engine) => (await fanOut(engine, { count, stages: [stage], input })).ms,
    );
  try {
    return {
      [`${WAITS} waits of 2 s on 2 workers, handed off, ms`]: spread(
        await repeat(RUNS, () => run(WAITS, "hand-off")),
      ),
      [`${BLOCKING_WAITS} such waits, blocking, ms`]: spread([await run(BLOCKING_WAITS, "remote")]),
    };
  } finally {
    server.close().closeAllConnections();
  }
}

function residentMb(pid: number): number {
  return Number(execFileSync("ps", ["-o", "rss=", "-p", String(pid)])) / 1024;
}

/** What a fan-out costs the node and the parent's row, and how quickly the Job view's reads answer after it. */
async function footprint(count: number): Promise<Record<string, string>> {
  return fresh({}, async (engine, node) => {
    const versions = new Set<string>();
    let [peakMb, looks] = [0, 0];
    const { id } = await fanOut(engine, { count, stages: ["noop"] }, ({ state, version }) => {
      if (state === "parked") versions.add(version);
      if (looks++ % 10 === 0) peakMb = Math.max(peakMb, residentMb(node.pid));
    });
    const server = await spawnConsole({ databaseUrl: engine.url });
    const read = async (path: string): Promise<string> =>
      spread(await repeat(5, () => timed(() => server.api.get(`/jobs/${id}/${path}`))));
    const items = `${count.toLocaleString("en")} items`;
    try {
      return {
        [`${items}: the node's peak memory, MiB`]: spread([peakMb]),
        [`${items}: writes to the parked parent's row`]: String(versions.size - 1),
        [`${items}: reading the summary, ms`]: await read("fan-out"),
        [`${items}: reading a page of the grid, ms`]: await read(
          `targets?limit=20&from=${Math.floor(count / 2)}`,
        ),
      };
    } finally {
      await server.stop();
    }
  });
}

const noops = Array.from({ length: ITEMS }, () => ({ task: "noop" }));
const rateOf = (count: number, stages: string[]): Promise<number> =>
  fresh({}, async (engine) => {
    // The plain drain also starts with a warm worker.
    await fanOut(engine, { count: 1, stages });
    return (1000 * count * stages.length) / (await fanOut(engine, { count, stages })).ms;
  });
const plain = await repeat(RUNS, () => fresh({}, (engine) => drainRate(engine, "bench", noops)));
// Unlike the plain drain, these include storing the targets and making the jobs.
const fanned = await repeat(RUNS, () => rateOf(ITEMS, ["noop"]));
const staged = await repeat(RUNS, () => rateOf(Math.ceil(ITEMS / 4), ["noop", "noop", "noop", "noop"]));
console.table({
  ...(await remoteWaits()),
  [`Drain of ${ITEMS.toLocaleString("en")} plain no-op jobs, a second`]: spread(plain),
  "As many no-op items in one stage, a second": spread(fanned),
  "As many in four stages, a second": spread(staged),
  "One stage, as a share of the plain rate": `${Math.round((100 * median(fanned)) / median(plain))}%`,
  ...(await footprint(ITEMS)),
  ...(await footprint(4 * ITEMS)),
});
