import { type Queryable } from "../../../../db/connection";
import { withLock } from "../../../../db/locks";
import type { Content } from "../model/api";
import type { Saved } from "./read-saved";
import { moveUsers } from "./users";

/** Under the lock of subscriptions, so that none is saved with a report that is just being changed or deleted. */
export function asWriter<T>(sql: Queryable, work: (tx: Queryable) => Promise<T>): Promise<T> {
  return withLock(sql, "subscriptions", work);
}

/** Whether a config has ever had it. Its jobs and subscriptions may outlive its code. */
export async function isTaskName(sql: Queryable, name: string): Promise<boolean> {
  return (await sql`select from signalbox.catalogue where kind = 'task' and name = ${name}::text`).length > 0;
}

/** Adds a version, or with no `stored` a report. Its subscriptions follow a new name. */
export async function addVersion(
  tx: Queryable,
  stored: Saved | undefined,
  { name, description, sql, params }: Content,
  { actor, note = null }: { actor: string; note?: string | null | undefined },
): Promise<void> {
  const report = stored
    ? tx`update signalbox.saved_report set name = ${name}::text, version = version + 1 where id = ${stored.id}::bigint`
    : tx`insert into signalbox.saved_report (name, version) values (${name}::text, 1)`;
  await tx`
    with report as (${report} returning id, name, version)
    insert into signalbox.report_version (report_id, version, name, description, sql, params, note, saved_by)
    select id, version, name, ${description}::text, ${sql}::text, ${JSON.stringify(params)}::text::json, ${note}::text, ${actor}::text
    from report`;
  if (stored && stored.name !== name) await moveUsers(tx, stored.name, name);
}

/** For SQL that is known to be sound: it has no trial. */
export function addSavedReport(sql: Queryable, content: Content, actor: string): Promise<void> {
  return asWriter(sql, (tx) => addVersion(tx, undefined, content, { actor }));
}
