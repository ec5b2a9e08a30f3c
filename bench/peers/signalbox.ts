import { join } from "node:path";
import { connect, transaction } from "../../db/connection";
import { packageRoot } from "../../db/package-root";
import { createClient } from "../../lib/client/create-client";
import { clearOverride, setOverride, type OverrideKey } from "../../lib/config/overrides";
import type { NodeStatus } from "../../lib/model/nodes/node-status";
import {
  runCli,
  spawnConsole,
  spawnStart,
  spawnWorker,
  type ConsoleProcess,
} from "../../lib/test-support/cli";
import { countJobs, hasLiveJobs } from "../../lib/test-support/jobs";
import { createProject, type Project } from "../../lib/test-support/project";
import { until } from "../../lib/test-support/until";
import { STEP_NAMES, taskNames, WAITS_AT_ONCE, type Contender, type Work } from "./contender";

const queueOf = (index: number): string => (index === 0 ? "default" : `queue${index}`);

function pauses({ queues }: Work): OverrideKey[] {
  return Array.from({ length: queues }, (_, n) => ({ kind: "queue", name: queueOf(n), setting: "paused" }));
}

/** All is on its defaults, but for the one pool that runs many waits at once. */
function projectFor(work: Work): Project {
  const config = {
    queues: Object.fromEntries(pauses(work).map(({ name }) => [name, {}])),
    pools: work.handler === "waits" ? { default: { workers: 1, jobsPerWorker: WAITS_AT_ONCE } } : {},
  };
  const tasks = taskNames(work).map((name, index) => ({
    name,
    queue: queueOf(index % work.queues),
    io: work.io,
    ...(work.keyed && { concurrency: 1, concurrencyKey: "key" }),
  }));
  return createProject(`
    import { createHandler } from ${JSON.stringify(join(packageRoot(), "bench", "peers", "handlers.ts"))};
    const handler = createHandler("${work.handler}", process.env.RECORDS);
    async function inSteps(payload, ctx) {
      for (const name of ${JSON.stringify(STEP_NAMES)}) await ctx.step(name, async () => ({ n: payload.n }));
      await handler(payload);
    }
    const run = ${work.steps ? "inSteps" : "handler"};
    export default { ...${JSON.stringify(config)}, tasks: ${JSON.stringify(tasks)}.map((task) => ({ ...task, run })) };`);
}

/** Loads the console's first page and reads its stream, as a browser does, until the console stops. */
async function openStream({ url, token }: ConsoleProcess): Promise<void> {
  const headers = { authorization: `Bearer ${token}` };
  await (await fetch(url, { headers })).text();
  const reply = await fetch(`${url}/api/v1/stream`, { headers });
  if (!reply.ok) throw new Error(`The stream answered ${reply.status}`);
  reply.body?.pipeTo(new WritableStream()).catch(() => {});
}

/** `signalbox start` with a stream open, and `signalbox worker` for each further node. */
export function signalbox(nodes = 1): Contender {
  return {
    name: nodes === 1 ? "Signalbox" : `Signalbox, ${nodes} nodes`,
    library: "signalbox",
    kind: "ours",
    table: "signalbox.live_job",
    async install(databaseUrl, work) {
      const { code, output } = await runCli(["migrate"], { databaseUrl, project: projectFor(work) });
      if (code !== 0) throw new Error(output);
      const sql = connect(databaseUrl, { name: "bench", max: 1 });
      for (const pause of pauses(work)) await setOverride(sql, pause, true, "bench");
      await sql.end();
    },
    async producer(databaseUrl, connections) {
      const box = createClient({ databaseUrl, connections });
      return {
        add: ({ task, payload }) => box.enqueue(task, payload),
        addMany: (jobs) => box.enqueueMany(jobs),
        close: () => box.close(),
      };
    },
    async onlookers(databaseUrl) {
      const server = await spawnConsole({ databaseUrl });
      await openStream(server);
      return server;
    },
    async consumers(databaseUrl, work, records) {
      const options = { databaseUrl, project: projectFor(work), env: { RECORDS: records } };
      const [first, ...others] = await Promise.all([
        spawnStart({ ...options, name: "node1" }),
        ...Array.from({ length: nodes - 1 }, (_, n) => spawnWorker({ ...options, name: `node${n + 2}` })),
      ]);
      await openStream(first);
      const sql = connect(databaseUrl, { name: "bench", max: 1 });
      await until("each node has its warm spare", async () => {
        const rows = await sql<{ status: NodeStatus }[]>`select status from signalbox.node`;
        return rows.every(({ status }) => status.workers.some((worker) => worker.state === "idle"));
      });
      const all = [first, ...others];
      return {
        pids: all.map((node) => node.pid),
        go: () =>
          transaction(sql, (tx) => Promise.all(pauses(work).map((pause) => clearOverride(tx, pause)))),
        stop: () => Promise.all([sql.end(), ...all.map((node) => node.stop())]),
      };
    },
    unfinished: (sql) => hasLiveJobs(sql),
    done: (sql) => countJobs(sql, { state: "completed", attempts: 1 }),
  };
}
