import type { Sql } from "../../../db/connection";
import { hasTable } from "../../../db/migrations";
import { holdOf, readIdentity } from "../../config/identity";
import type { ConfigData } from "../../model/config/config";
import { environmentOf } from "../../model/config/environment";
import { remarksOn, type Remark } from "../toolkit/checks";

/** Whether nodes with this config would start held. A database that has yet to be migrated cannot say. */
export async function checkHold(sql: Sql, config: ConfigData): Promise<Remark[]> {
  if (!(await hasTable(sql, "identity"))) return [];
  const hold = holdOf(await readIdentity(sql), environmentOf(process.env, config.environment));
  const cure = 'Nodes will be held until you run "signalbox engine release".';
  return remarksOn("database", { warnings: hold ? [`${hold.reason} ${cure}`] : [] });
}
