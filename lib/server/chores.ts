import { and, inArray, lt, sql as raw } from "drizzle-orm";
import type { Sql } from "../../db/connection";
import { orm } from "../../db/orm";
import { audit } from "../../db/schema/audit";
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
      // A named token stays listed for a while, so that whoever wonders why a script has stopped can see.
      // A sign-in link stays for as long as a session that was opened with it.
      await sql`
        delete from signalbox.access_token t
        where expires_at < now() - case when name is null then interval '0' else interval '30 days' end
          and (name is not null or not exists (select from signalbox.session where token_id = t.id))`;
      await sql`delete from signalbox.sign_in_throttle where resets_at < now()`;
      await sql`delete from signalbox.bulk where finished_at < now() - interval '30 days'`;
      // An application may enqueue or write over HTTP all day.
      const traffic = inArray(audit.action, ["job.enqueue", "record.write", "session.refuse"]);
      const old = and(traffic, lt(audit.at, raw`now() - interval '30 days'`));
      const batch = orm(sql).select({ id: audit.id }).from(audit).where(old).limit(BATCH);
      const deleted = await orm(sql)
        .delete(audit)
        .where(inArray(audit.id, batch))
        .returning({ id: audit.id });
      if (deleted.length === BATCH) return 100;
    },
  });
}
