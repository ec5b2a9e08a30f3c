import { countOf, hasRows, taskNames, WAITS_AT_ONCE, type Contender, type Work } from "./contender";
import { loadPeer } from "./install";
import { spawnConsumers, tuned, type Consume } from "./spawn-consumers";

interface Graphile {
  Logger: new (factory: () => () => void) => object;
  run(options: object): Promise<unknown>;
  runMigrations(options: object): Promise<void>;
  makeWorkerUtils(options: object): Promise<{
    addJob(task: string, payload: unknown): Promise<unknown>;
    addJobs(jobs: { identifier: string; payload: unknown }[]): Promise<unknown>;
    release(): Promise<void>;
  }>;
}

const TABLE = "graphile_worker._private_jobs";
const BATCHED = { completeJobBatchDelay: 0, failJobBatchDelay: 0 };

const TUNED: Record<Work["handler"], { processes: number; [setting: string]: unknown }> = {
  instant: { processes: 1, concurrentJobs: 24, maxPoolSize: 25, localQueue: { size: 500 }, ...BATCHED },
  timed: { processes: 1, concurrentJobs: 4, localQueue: { size: 500 }, ...BATCHED },
  waits: { processes: 1, concurrentJobs: WAITS_AT_ONCE, localQueue: { size: 1000 }, ...BATCHED },
};

function optionsFor(connectionString: string): object {
  const { Logger } = loadPeer<Graphile>("graphile-worker");
  return { connectionString, logger: new Logger(() => () => {}) };
}

export const consumeGraphile: Consume<object> = async (url, work, handler, worker) => {
  const { run } = loadPeer<Graphile>("graphile-worker");
  const taskList = Object.fromEntries(taskNames(work).map((name) => [name, handler]));
  return () => run({ ...optionsFor(url), taskList, crontab: "", noHandleSignals: true, preset: { worker } });
};

/** Its named queues run one job at a time, so its jobs are given none. */
export function graphileWorker(kind: "tuned" | "defaults"): Contender {
  const library = "graphile-worker";
  return {
    name: `${library}, ${kind}`,
    library,
    kind,
    table: TABLE,
    install: (url) => loadPeer<Graphile>(library).runMigrations(optionsFor(url)),
    async producer(url, maxPoolSize) {
      const utils = await loadPeer<Graphile>(library).makeWorkerUtils({ ...optionsFor(url), maxPoolSize });
      return {
        add: ({ task, payload }) => utils.addJob(task, payload),
        addMany: (jobs) => utils.addJobs(jobs.map(({ task, payload }) => ({ identifier: task, payload }))),
        close: () => utils.release(),
      };
    },
    consumers(url, work, records) {
      const defaults = { processes: 1, ...(work.handler === "waits" && { concurrentJobs: WAITS_AT_ONCE }) };
      const { processes, ...settings } = kind === "tuned" ? tuned(TUNED[work.handler]) : defaults;
      return spawnConsumers({ library, url, work, records, settings }, processes);
    },
    unfinished: (sql) => hasRows(sql, TABLE),
    done: async (sql, total) => total - (await countOf(sql, TABLE)),
  };
}
