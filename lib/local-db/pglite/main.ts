// The process that stands in for PostgreSQL. Its argument is the local database's folder.
import { existsSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { PGlite } from "@electric-sql/pglite";
import { messageOf } from "../../model/errors";
import { clusterIn } from "../cluster";
import { readLocalUrl } from "../find-url";
import { recordServer } from "./files";
import { servePglite } from "./serve";

async function main(folder: string): Promise<void> {
  const cluster = clusterIn(folder);
  const stopAsked = new Promise((resolve) => process.on("SIGINT", resolve).on("SIGTERM", resolve));
  recordServer(cluster, { pid: process.pid, ready: false });

  const [data, made] = [join(cluster.pglite, "data"), join(cluster.pglite, "made")];
  // A first start that was killed leaves half a database.
  if (!existsSync(made)) rmSync(data, { recursive: true, force: true });
  const database = await PGlite.create(data);
  writeFileSync(made, "");

  const { port, password } = new URL(readLocalUrl(folder) ?? "");
  const server = await servePglite(database, { port: Number(port), password });
  recordServer(cluster, { pid: process.pid, ready: true });
  await stopAsked;
  await server.stop();
  await database.close();
}

main(process.argv[2] ?? ".").then(
  () => process.exit(0),
  (error: unknown) => {
    console.error(`error: PGlite: ${messageOf(error)}`);
    process.exit(1);
  },
);
