import type { Sql } from "../../db/connection";
import { publishCatalogue } from "../config/catalogue";
import type { LoadedConfig } from "../config/load";
import { routeJobs } from "../jobs/route-jobs";
import { publishFeatures } from "./features";

/** Brings the database in line with a config: its rules, its schedules and the catalogue. */
export async function publish(
  sql: Sql,
  { data, codeVersion }: LoadedConfig,
  signal?: AbortSignal,
): Promise<void> {
  // First, since the database may refuse a rule, and a config that cannot start must not count as deployed.
  await publishFeatures(sql, data, signal);
  await publishCatalogue(sql, data, codeVersion);
  await routeJobs(sql);
}
