import { transaction, type Queryable } from "../../../../db/connection";
import type { Audit } from "../../../server/route";
import { deleteSubscription } from "../save-subscription";
import { noSuchSubscription } from "../stored-subscription";
import { auditedChange } from "./audited-settings";
import { lockStored } from "./edit-subscription";

/** Deletes a subscription, or a schedule that has left the config, with its audit row. Returns its name. */
export function removeSubscription(sql: Queryable, id: string, audit: Audit): Promise<string> {
  return transaction(sql, async (tx) => {
    const stored = await lockStored(tx, id);
    const name = await deleteSubscription(tx, { id });
    if (name === undefined) throw noSuchSubscription(id);
    await audit(tx, {
      action: "subscription.delete",
      target: id,
      detail: { name },
      ...auditedChange(stored, undefined),
    });
    return name;
  });
}
