// Hosts the consumer of a peer, or of bare SQL. It starts on SIGUSR2 and stops on SIGTERM.
import { consumeBare } from "./bare-sql";
import { consumeDbos } from "./dbos";
import { consumeGraphile } from "./graphile-worker";
import { createHandler } from "./handlers";
import { consumeBoss } from "./pg-boss";
import type { ConsumerSetup } from "./spawn-consumers";

const { library, url, work, records, settings } = JSON.parse(process.argv[2] ?? "") as ConsumerSetup;
const consume = {
  "graphile-worker": consumeGraphile,
  "pg-boss": consumeBoss,
  dbos: consumeDbos,
  bare: consumeBare,
}[library];
const go = await consume(url, work, createHandler(work.handler, records), settings as never);
process.on("SIGUSR2", () => void go());
process.on("SIGTERM", () => process.exit(0));
setInterval(() => {}, 60_000);
console.log("Ready");
