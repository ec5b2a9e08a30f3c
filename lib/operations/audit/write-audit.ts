import type { Queryable } from "../../../db/connection";

export interface AuditNote {
  /** In place of the route's, where one route has several: `queue.pause` and `queue.resume`. */
  action?: string;
  /** The id or name of what was acted on. A route's first path parameter unless given. */
  target?: string | null;
  /** Never secrets or payloads. */
  detail?: Record<string, unknown>;
}

export async function writeAudit(
  sql: Queryable,
  { actor, action, target = null, detail = {} }: AuditNote & { actor: string; action: string },
): Promise<void> {
  await sql`
    insert into signalbox.audit (actor, action, target, detail)
    values (${actor}, ${action}, ${target}, ${JSON.stringify(detail)}::text::json)`;
}
