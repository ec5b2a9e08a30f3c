import type { OwnedRows } from "../../../server/access/analysts/limit-call";
import { getDelivery } from "../deliveries/list-deliveries";
import { getStored } from "../saving/stored-subscription";

export const ownedRows: OwnedRows = {
  finders: { subscriptions: getStored, deliveries: getDelivery },
  async move(tx, from, to) {
    await tx`update signalbox.ownership set analyst = ${to} where analyst = ${from}`;
  },
};
