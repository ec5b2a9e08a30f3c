import type { Sql } from "../../../db/connection";
import type { Log } from "../../runtime/logger";
import { startLoop, type Loop } from "../../runtime/loop";

/** Stands in for a crontab that backs up the database, and checks in. */
export function startBackups(sql: Sql, log: Log): Loop {
  async function pass(): Promise<void> {
    await sql`select signalbox.check_in('pg-backup', 'ok', 'Backed up ' || count(*) || ' incidents') from incident`;
  }
  return startLoop({ name: "report the backup", intervalMs: 60_000, log, pass });
}
