import type { Queryable } from "../../../../db/connection";
import type { Audit } from "../../../server/route";
import { deleteStored } from "../saving/save-subscription";
import { asWriter, getStored } from "../saving/stored-subscription";
import { auditedChange } from "./audited-settings";

/** Deletes a subscription, or a schedule that has left the config, with its audit row. Returns its name. */
export function removeSubscription(sql: Queryable, id: string, audit: Audit): Promise<string> {
  return asWriter(sql, async (tx) => {
    const stored = await getStored(tx, id);
    await deleteStored(tx, stored);
    const note = { detail: { name: stored.name }, ...auditedChange(stored, undefined) };
    await audit(tx, { action: "subscription.delete", target: id, ...note });
    return stored.name;
  });
}
