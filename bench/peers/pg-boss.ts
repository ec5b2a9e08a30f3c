import { countOf, taskNames, type Contender, type Payload, type Work } from "./contender";
import { loadPeer } from "./install";
import { runBatch } from "./run-batch";
import { spawnConsumers, tuned, type Consume } from "./spawn-consumers";

interface Boss {
  start(): Promise<unknown>;
  stop(options: object): Promise<void>;
  createQueue(name: string, options: object): Promise<void>;
  send(name: string, data: unknown): Promise<unknown>;
  insert(name: string, jobs: { data: unknown }[]): Promise<unknown>;
  work(name: string, options: object, handler: (jobs: { data: Payload }[]) => Promise<void>): Promise<string>;
}

interface Settings {
  /** Workers to each queue. */
  localConcurrency: number;
  batchSize?: number;
  /** Fetch again straight after a full batch, rather than wait for the next poll. */
  burstWhenBatchFull?: boolean;
}

// Half a second is the shortest poll that it accepts.
const EAGER = { burstWhenBatchFull: true, pollingIntervalSeconds: 0.5, notifyPollingIntervalSeconds: 0.5 };
const TUNED: Record<Work["handler"], Settings> = {
  instant: { ...EAGER, localConcurrency: 2, batchSize: 5000 },
  timed: { ...EAGER, localConcurrency: 1, batchSize: 1000 },
  waits: { ...EAGER, localConcurrency: 1, batchSize: 5000 },
};

async function startBoss(options: object): Promise<Boss> {
  const boss = new (loadPeer<{ PgBoss: new (options: object) => Boss }>("pg-boss").PgBoss)(options);
  await boss.start();
  return boss;
}

export const consumeBoss: Consume<Settings> = async (url, work, handler, options) => {
  const notify = options.burstWhenBatchFull === true;
  const boss = await startBoss({ connectionString: url, useListenNotify: notify });
  const run = (jobs: { data: Payload }[]): Promise<void> =>
    runBatch(
      jobs.map((job) => job.data),
      handler,
    );
  return () => Promise.all(taskNames(work).map((queue) => boss.work(queue, options, run)));
};

/** It has no tasks apart from queues, so each task is a queue. */
export function pgBoss(kind: "tuned" | "defaults"): Contender {
  const library = "pg-boss";
  const quiet = { supervise: false, schedule: false };
  return {
    name: `${library}, ${kind}`,
    library,
    kind,
    table: "pgboss.job",
    async install(connectionString, work) {
      const boss = await startBoss({ connectionString, ...quiet });
      for (const name of taskNames(work)) await boss.createQueue(name, { notify: work.handler === "timed" });
      await boss.stop({ graceful: false });
    },
    async producer(connectionString, max) {
      const boss = await startBoss({ connectionString, max, ...quiet });
      return {
        add: ({ task, payload }) =>
          kind === "tuned" ? boss.insert(task, [{ data: payload }]) : boss.send(task, payload),
        async addMany(jobs) {
          const byTask = new Map<string, { data: Payload }[]>();
          for (const { task, payload } of jobs) {
            if (!byTask.has(task)) byTask.set(task, []);
            byTask.get(task)?.push({ data: payload });
          }
          for (const [task, own] of byTask) await boss.insert(task, own);
        },
        close: () => boss.stop({ graceful: false }),
      };
    },
    consumers(url, work, records) {
      const settings = kind === "tuned" ? tuned(TUNED[work.handler]) : { localConcurrency: 1 };
      return spawnConsumers({ library, url, work, records, settings });
    },
    async unfinished(sql) {
      // The first is in the order of an index. The second reads the table, so it waits until it is needed.
      const waiting = await sql`
        select from pgboss.job where state < 'active' order by name desc, start_after desc limit 1`;
      return (
        waiting.length > 0 || (await sql`select from pgboss.job where state = 'active' limit 1`).length > 0
      );
    },
    done: (sql) => countOf(sql, "pgboss.job where state = 'completed' and name like 'task%'"),
  };
}
