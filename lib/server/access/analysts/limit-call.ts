import type { Queryable } from "../../../../db/connection";
import { forAnalyst } from "../../../../db/scope";
import { loadParts } from "../../../runtime/feature";
import { getBulk } from "../../bulk/read-bulk";
import type { Call, Route } from "../../route";
import { analystKey } from "./analyst-key";

/** A feature's rows that can belong to an analyst. */
export interface OwnedRows {
  /** By the first segment of their paths. Each throws `not_found` for an id that the handle does not reach. */
  finders: Record<string, (sql: Queryable, id: string) => Promise<unknown>>;
  /** Gives all that one analyst has to another. */
  move(tx: Queryable, from: string, to: string): Promise<void>;
}

declare module "../../../runtime/feature" {
  interface FeatureParts {
    ownedRows: OwnedRows;
  }
}

/** An analyst's call, limited to their own rows. Another's row in the path is refused just as one that does not exist. */
export async function limitToAnalyst(route: Route, call: Call, id: string | undefined): Promise<Call> {
  if (call.who?.role !== "analyst") return call;
  const sql = forAnalyst(call.sql, analystKey(call.who));
  const owned = await loadParts(call.features, "ownedRows");
  const finders = [{ bulk: getBulk }, ...owned.map((each) => each.finders)].flatMap((each) =>
    Object.entries(each),
  );
  for (const [resource, find] of finders)
    if (id !== undefined && route.path.startsWith(`/${resource}/:id`)) await find(sql, id);
  return { ...call, sql, context: { ...call.context, sql } };
}
