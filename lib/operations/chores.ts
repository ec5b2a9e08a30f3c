import type { Sql } from "../../db/connection";
import type { Log } from "../runtime/logger";
import { startLoop } from "../runtime/loop";
import type { Service } from "../runtime/service";

const BATCH = 10_000;

/** Deletes what the console has outlived. Operators' own actions stay in the audit log for good. */
export function startChores(sql: Sql, log: Log): Service {
  return startLoop({
    name: "delete expired sessions and old bulk actions",
    intervalMs: 600_000,
    log,
    async pass(): Promise<number | void> {
      await sql`delete from signalbox.session where expires_at < now()`;
      await sql`delete from signalbox.access_token where expires_at < now()`;
      await sql`delete from signalbox.bulk where finished_at < now() - interval '30 days'`;
      // An application may enqueue or write over HTTP all day.
      const { count } = await sql`
        delete from signalbox.audit where id in (
          select id from signalbox.audit
          where action in ('job.enqueue', 'record.write') and at < now() - interval '30 days' limit ${BATCH})`;
      if (count === BATCH) return 100;
    },
  });
}
