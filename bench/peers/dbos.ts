import { countOf, STEP_NAMES, type Contender, type Payload } from "./contender";
import { loadPeer } from "./install";
import { spawnConsumers, tuned, type Consume } from "./spawn-consumers";

interface Dbos {
  DBOS: {
    setConfig(config: object): void;
    launch(): Promise<void>;
    shutdown(): Promise<void>;
    registerWorkflow(run: (payload: Payload) => Promise<void>, options: { name: string }): unknown;
    runStep(run: () => Promise<unknown>, options: { name: string }): Promise<unknown>;
  };
  DBOSClient: {
    create(options: object): Promise<{
      registerQueue(name: string, options: object): Promise<unknown>;
      enqueue(options: { queueName: string; workflowName: string }, payload: Payload): Promise<unknown>;
      destroy(): Promise<void>;
    }>;
  };
}

const LIBRARY = "@dbos-inc/dbos-sdk";
const TABLE = "dbos.workflow_status";
const NAME = "bench";
const TUNED = {
  "8 at once": { processes: 1, systemDatabasePoolSize: 10, workerConcurrency: 8, minPollingIntervalMs: 10 },
  tuned: { processes: 1, systemDatabasePoolSize: 10, workerConcurrency: 400, minPollingIntervalMs: 20 },
};

/** With no exporter and no key for its Conductor, it talks to the database alone. */
function configFor(systemDatabaseUrl: string): object {
  return {
    name: NAME,
    systemDatabaseUrl,
    applicationVersion: "1",
    executorID: String(process.pid),
    enableOTLP: false,
    tracingEnabled: false,
    logLevel: "error",
  };
}

function clientFor(systemDatabaseUrl: string, poolSize: number): ReturnType<Dbos["DBOSClient"]["create"]> {
  const options = { systemDatabaseUrl, systemDatabasePoolSize: poolSize, applicationName: NAME };
  return loadPeer<Dbos>(LIBRARY).DBOSClient.create(options);
}

export const consumeDbos: Consume<object> = async (url, _work, handler, settings) => {
  const { DBOS } = loadPeer<Dbos>(LIBRARY);
  DBOS.setConfig({ ...configFor(url), runMigrations: false, ...settings });
  DBOS.registerWorkflow(
    async (payload) => {
      for (const name of STEP_NAMES) await DBOS.runStep(async () => ({ n: payload.n }), { name });
      await handler(payload);
    },
    { name: "task0" },
  );
  return () => DBOS.launch();
};

/** It serves only jobs of steps, each as a workflow in a queue. */
export function dbos(width: keyof typeof TUNED): Contender {
  return {
    name: `DBOS, ${width}`,
    library: "dbos",
    kind: "tuned",
    table: TABLE,
    async install(url) {
      const { DBOS } = loadPeer<Dbos>(LIBRARY);
      DBOS.setConfig(configFor(url));
      await DBOS.launch();
      await DBOS.shutdown();
    },
    async producer(url, connections) {
      const client = await clientFor(url, connections);
      const add = ({ task, payload }: { task: string; payload: Payload }): Promise<unknown> =>
        client.enqueue({ queueName: NAME, workflowName: task }, payload);
      return { add, addMany: (jobs) => Promise.all(jobs.map(add)), close: () => client.destroy() };
    },
    async consumers(url, work, records) {
      const { processes, systemDatabasePoolSize, ...queue } = tuned(TUNED[width]);
      const client = await clientFor(url, 1);
      await client.registerQueue(NAME, { ...queue, onConflict: "always_update" });
      await client.destroy();
      const settings = { systemDatabasePoolSize };
      return spawnConsumers({ library: "dbos", url, work, records, settings }, processes);
    },
    async unfinished(sql) {
      for (const status of ["PENDING", "ENQUEUED"])
        if ((await sql.unsafe(`select from ${TABLE} where status = '${status}' limit 1`)).length > 0)
          return true;
      return false;
    },
    done: (sql) => countOf(sql, `${TABLE} where status = 'SUCCESS'`),
  };
}
