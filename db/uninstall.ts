import { SignalboxError } from "../lib/model/errors";
import type { Queryable } from "./connection";
import { hasTable } from "./migrations";

/** What an uninstall would remove, and what stands in its way. */
export interface Installation {
  /** The tables of the application that have a trigger of ours. */
  watchedTables: string[];
  unfinishedJobs: number;
  subscriptions: number;
  liveNodes: string[];
  /** The application's own objects that depend on ours, such as a view or a foreign key. */
  dependents: string[];
}

/** Undefined if the database has no Signalbox. */
export async function readInstallation(sql: Queryable): Promise<Installation | undefined> {
  if (!(await hasTable(sql, "migration"))) return undefined;
  // It may not have been migrated since 0.1.0.
  const unfinished = (await hasTable(sql, "live_job"))
    ? sql`(select count(*) from signalbox.live_job)
        + (select coalesce(sum(upper(places) - lower(places)), 0) from signalbox.job_claim, unnest(open) as places)`
    : sql`select count(*) from signalbox.job`;
  const [installation] = await sql<[Installation]>`
    with ours as (
      select t.oid, t.tgrelid, t.tgparentid from pg_trigger t join pg_proc p on p.oid = t.tgfoid
      where p.pronamespace = 'signalbox'::regnamespace
    )
    select
      array(
        select distinct tgrelid::regclass::text from ours join pg_class c on c.oid = tgrelid
        where c.relnamespace <> 'signalbox'::regnamespace and tgparentid = 0 order by 1) as "watchedTables",
      (${unfinished})::integer as "unfinishedJobs",
      (select count(*)::integer from signalbox.subscription where not declared) as subscriptions,
      array(select name from signalbox.node where lease_until > now() order by name) as "liveNodes",
      array(
        select distinct pg_describe_object(d.classid, d.objid, 0) from pg_depend d,
          pg_identify_object(d.refclassid, d.refobjid, 0) as needed,
          pg_identify_object_as_address(d.classid, d.objid, 0) as needing
        where d.deptype = 'n' and needed.schema = 'signalbox'
          and split_part(needing.object_names[1], '.', 1) <> 'signalbox'
          and not (d.classid = 'pg_trigger'::regclass and d.objid in (select oid from ours))
        order by 1) as dependents`;
  return installation;
}

/** Throws unless it can be removed without harm to a node or to anything of the application's. */
export function checkRemovable({ liveNodes, dependents }: Installation): void {
  if (liveNodes.length > 0) {
    throw new SignalboxError(
      "conflict",
      `Stop every node and console first, or they will install it again. Still running: ${liveNodes.join(", ")}.`,
    );
  }
  if (dependents.length > 0) {
    throw new SignalboxError(
      "conflict",
      `These are yours, and would be dropped with the schema: ${dependents.join("; ")}. Drop or change them first.`,
    );
  }
}

/** Drops the schema, and with it the triggers of the rules. Call it in a transaction. */
export async function uninstall(tx: Queryable): Promise<void> {
  const installation = await readInstallation(tx);
  if (!installation) return;
  checkRemovable(installation);
  await tx`drop schema signalbox cascade`;
}
