// graphile-worker with one task, which posts its payload. It stops on SIGTERM.
import { Agent, request } from "node:http";
import { loadPeer } from "../peers/install";

interface Graphile {
  Logger: new (factory: () => () => void) => object;
  run(options: object): Promise<unknown>;
}

export interface PosterSetup {
  databaseUrl: string;
  to: string;
  /** Its `worker` preset. */
  settings: object;
}

const { databaseUrl, to, settings } = JSON.parse(process.argv[2] ?? "") as PosterSetup;
const { Logger, run } = loadPeer<Graphile>("graphile-worker");
// Half the CPU of fetch.
const agent = new Agent({ keepAlive: true });

function post(payload: unknown): Promise<void> {
  return new Promise((resolve, reject) => {
    request(to, { method: "POST", agent, headers: { "content-type": "application/json" } }, (reply) =>
      reply.resume().statusCode === 200 ? resolve() : reject(new Error(`Answered ${reply.statusCode}`)),
    )
      .on("error", reject)
      .end(JSON.stringify(payload));
  });
}

await run({
  connectionString: databaseUrl,
  logger: new Logger(() => () => {}),
  taskList: { post },
  crontab: "",
  noHandleSignals: true,
  preset: { worker: settings },
});
process.on("SIGTERM", () => process.exit(0));
console.log("Ready");
