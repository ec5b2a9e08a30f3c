import { transaction, type Sql } from "../../db/connection";
import { publishCatalogue, readCatalogue } from "../config/catalogue";
import type { LoadedConfig } from "../config/load";
import { rekeyJobs, routeJobs } from "../jobs/route-jobs";
import { publishFeatures } from "./features";

/** Brings the database in line with a config: its rules, its schedules and the catalogue. */
export async function publish(
  sql: Sql,
  { data, codeVersion }: LoadedConfig,
  signal?: AbortSignal,
): Promise<void> {
  // First, since the database may refuse a rule, and a config that cannot start must not count as deployed.
  await publishFeatures(sql, data, signal);
  await transaction(sql, async (tx) => {
    const { tasks: before } = await readCatalogue(tx);
    await publishCatalogue(tx, data, codeVersion);
    const rekeyed = data.tasks.filter(
      (task) => task.concurrencyKey !== before.get(task.name)?.concurrencyKey,
    );
    await rekeyJobs(
      tx,
      rekeyed.map((task) => task.name),
    );
  });
  await routeJobs(sql);
}
