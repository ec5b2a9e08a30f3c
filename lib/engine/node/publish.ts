import type { Sql } from "../../../db/connection";
import { publishCatalogue } from "../../config/catalogue";
import { holdOf, meetDatabase } from "../../config/identity";
import type { LoadedConfig } from "../../config/load";
import { environmentOf } from "../../model/config/environment";
import { routeJobs } from "../store";
import type { NodePart } from "./node-part";

/**
 * Brings the database in line with a config: what features keep of it, and the catalogue. Another environment's database
 * is left as it is, and the result is then the reason.
 */
export async function publish(
  sql: Sql,
  { data, codeVersion }: LoadedConfig,
  features: readonly NodePart[],
  signal?: AbortSignal,
): Promise<string | undefined> {
  const environment = environmentOf(process.env, data.environment);
  const hold = holdOf(await meetDatabase(sql, environment), environment);
  if (hold?.cause === "environment") return hold.reason;
  // First, since a feature may refuse it, and a config that cannot start must not count as deployed.
  for (const feature of features) await feature.publish?.(sql, data, signal);
  await publishCatalogue(sql, data, codeVersion);
  await routeJobs(sql);
  return undefined;
}
