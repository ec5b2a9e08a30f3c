import { connect, type Queryable, type Sql } from "../../db/connection";
import { writeAudit, type AuditNote } from "../operations/audit/write-audit";
import type { Audit } from "../operations/route";
import type { DatabaseFlags } from "./flags";
import { runToEnd } from "./lifetime";
import { openDatabase } from "./open-database";
import { keepStdoutForResult } from "./report";

/** Who acted, in the audit log. */
export const ACTOR = "command line";

export function withDatabase(flags: DatabaseFlags, work: (sql: Sql) => Promise<void>): Promise<void> {
  keepStdoutForResult();
  return runToEnd(async (lifetime) => {
    const sql = connect(await openDatabase(flags, lifetime), { name: "command", max: 1 });
    // Closing the connection is what ends, and rolls back, work that is interrupted.
    lifetime.signal.addEventListener("abort", () => void sql.end({ timeout: 0 }));
    await work(sql).finally(() => sql.end());
  });
}

/** What a route would give an operation, so that a command leaves the same audit rows. */
export function callAs(sql: Sql, action: string, target: string): { sql: Sql; actor: string; audit: Audit } {
  const audit = (tx: Queryable, note?: AuditNote): Promise<void> =>
    writeAudit(tx, { action, target, ...note, actor: ACTOR });
  return { sql, actor: ACTOR, audit: Object.assign(audit, { skip(): void {} }) };
}
