import { countOf, taskNames, type Contender, type Payload, type Work } from "./contender";
import { loadPeer } from "./install";
import { runBatch } from "./run-batch";
import { spawnConsumers, tuned, type Consume } from "./spawn-consumers";

interface Boss {
  start(): Promise<unknown>;
  stop(options: object): Promise<void>;
  createQueue(name: string): Promise<void>;
  send(name: string, data: unknown): Promise<unknown>;
  insert(jobs: { name: string; data: unknown }[]): Promise<unknown>;
  work(name: string, options: object, handler: (jobs: { data: Payload }[]) => Promise<void>): Promise<string>;
  notifyWorker(id: string): void;
}

interface Settings {
  /** To each queue. */
  workers: number;
  /** Fetch again straight after a batch, rather than wait for the next poll. */
  eager?: boolean;
  batchSize?: number;
}

// Half a second is the shortest poll that it accepts.
const EAGER = { eager: true, pollingIntervalSeconds: 0.5, priority: false };
const TUNED: Record<Work["handler"], Settings> = {
  instant: { ...EAGER, workers: 2, batchSize: 20_000 },
  timed: { ...EAGER, workers: 1, batchSize: 1000 },
  waits: { ...EAGER, workers: 1, batchSize: 5000 },
};

async function startBoss(options: object): Promise<Boss> {
  const boss = new (loadPeer<new (options: object) => Boss>("pg-boss"))(options);
  await boss.start();
  return boss;
}

export const consumeBoss: Consume<Settings> = async (url, work, handler, { workers, eager, ...options }) => {
  const boss = await startBoss({ connectionString: url });
  async function startWorker(queue: string): Promise<void> {
    const id: string = await boss.work(queue, options, async (jobs) => {
      await runBatch(
        jobs.map((job) => job.data),
        handler,
      );
      if (eager) boss.notifyWorker(id);
    });
  }
  return () =>
    Promise.all(
      taskNames(work).flatMap((queue) => Array.from({ length: workers }, () => startWorker(queue))),
    );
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
      for (const name of taskNames(work)) await boss.createQueue(name);
      await boss.stop({ graceful: false });
    },
    async producer(connectionString, max) {
      const boss = await startBoss({ connectionString, max, ...quiet });
      return {
        add: ({ task, payload }) =>
          kind === "tuned" ? boss.insert([{ name: task, data: payload }]) : boss.send(task, payload),
        addMany: (jobs) => boss.insert(jobs.map(({ task, payload }) => ({ name: task, data: payload }))),
        close: () => boss.stop({ graceful: false }),
      };
    },
    consumers(url, work, records) {
      const settings = kind === "tuned" ? tuned(TUNED[work.handler]) : { workers: 1 };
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
