import type { Queryable } from "../../../db/connection";
import { clearOverride, readOverrides } from "../../config/overrides";

/** A cure that changes a setting of these tasks, queues or pools would keep its drill from working twice. */
export async function undoCure(sql: Queryable, names: readonly string[]): Promise<void> {
  for (const override of await readOverrides(sql)) {
    if (names.includes(override.name)) await clearOverride(sql, override);
  }
}
