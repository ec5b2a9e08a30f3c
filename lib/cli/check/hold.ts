import type { Sql } from "../../../db/connection";
import { holdOf, readIdentity } from "../../config/identity";
import type { ConfigData } from "../../model/config/config";
import { environmentOf } from "../../model/config/environment";
import { remarksOn, type Remark } from "../toolkit/checks";

/** Whether nodes with this config would start held. A database that has yet to be migrated cannot say. */
export async function checkHold(sql: Sql, config: ConfigData): Promise<Remark[]> {
  const [known] = await sql`select from pg_tables where schemaname = 'signalbox' and tablename = 'identity'`;
  const hold = known && holdOf(await readIdentity(sql), environmentOf(process.env, config.environment));
  if (!hold) return [];
  return remarksOn("database", {
    warnings: [`${hold.reason} Nodes will be held until you run "signalbox engine release".`],
  });
}
