import { isDeepStrictEqual } from "node:util";
import type { Queryable } from "../../../db/connection";
import { orm } from "../../../db/orm";
import { audit } from "../../../db/schema/audit";

type Fields = Record<string, unknown>;

export interface AuditNote {
  /** In place of the route's, where one route has several: `queue.pause` and `queue.resume`. */
  action?: string;
  /** The id or name of what was acted on. A route's first path parameter unless given. */
  target?: string | null;
  /** Never secrets or payloads. */
  detail?: Fields;
  /** The fields that changed. A creation has no `before`, and a removal no `after`. */
  before?: Fields;
  after?: Fields;
}

/** The fields that differ. */
export function changeBetween(before: Fields, after: Fields): AuditNote {
  const changed = Object.keys(after).filter((field) => !isDeepStrictEqual(before[field], after[field]));
  const pick = (fields: Fields): Fields => Object.fromEntries(changed.map((field) => [field, fields[field]]));
  return { before: pick(before), after: pick(after) };
}

export async function writeAudit(
  sql: Queryable,
  { actor, action, target, detail = {}, before, after }: AuditNote & { actor: string; action: string },
): Promise<void> {
  // An application that enqueues over HTTP comes here for each call.
  await orm(sql, { prepare: true }).insert(audit).values({ actor, action, target, detail, before, after });
}
