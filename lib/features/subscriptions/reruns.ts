import { eq } from "drizzle-orm";
import { orm } from "../../../db/orm";
import { delivery as d } from "../../../db/schema/subscriptions";
import { readJobs } from "../../engine/store";
import { SignalboxError } from "../../model/errors";
import type { Reruns } from "../jobs";
import { rerunDeliveries, rerunDelivery } from "./deliveries/rerun-deliveries";

const NOTES = {
  effect: "Its delivery is rerun, and goes to the subscription's present destination.",
  notEditable: "belongs to a delivery. Edit its subscription's params instead",
};

/** Rerunning a delivery's job reruns the delivery, so that its record follows and its report is sent once. */
export const reruns: Reruns = {
  refusals: {
    codeOf: (sql) => sql`case when j.delivery_id is not null then nullif(coalesce((
      select case
        when d.state in ('delivered', 'pending') then 'delivery-' || d.state
        when not exists (select from signalbox.subscription where id = d.subscription_id) then 'subscription-deleted'
        when d.row_values is not null
          and (select for_each from signalbox.subscription where id = d.subscription_id) is null then 'list-removed'
        else '' end
      from signalbox.delivery d where d.id = j.delivery_id), 'delivery-expired'), '') end`,
    byCode: {
      "delivery-delivered": { label: "Delivered already", message: "Its delivery has been delivered." },
      "delivery-pending": {
        label: "Already rerun",
        message: "Its delivery is under way again.",
        underWay: true,
      },
      "delivery-expired": { label: "Delivery expired", message: "Its delivery has expired." },
      "list-removed": {
        label: "List removed",
        message: "Its delivery is a row of a list, and its subscription has no forEach any more.",
      },
      "subscription-deleted": {
        label: "Subscription deleted",
        message: "Its subscription has been deleted, so its delivery has nowhere to go.",
      },
    },
  },

  describe: async (_sql, job) => (job.deliveryId === null ? undefined : NOTES),

  async rerun(tx, { id, state, deliveryId }) {
    if (deliveryId === null) return undefined;
    // Under the delivery's lock, so that the second of two clicks sees the job that the first has started.
    const columns = { jobId: d.jobId, state: d.state };
    const [delivery] = await orm(tx).select(columns).from(d).where(eq(d.id, deliveryId)).for("update");
    if (!delivery)
      throw new SignalboxError("conflict", `Job ${id} is ${state}, and its delivery has expired.`);
    if (delivery.state === "pending" && delivery.jobId) return { id: delivery.jobId, created: false };
    return { id: (await rerunDelivery(tx, deliveryId)).jobId, created: true };
  },

  async rerunMany(tx, id) {
    const query = { state: "finished", id, delivery: true, rerun: false } as const;
    const jobs = await readJobs(tx, query, ["id", "deliveryId"]);
    const deliveryIds = jobs.flatMap((job) => job.deliveryId ?? []);
    const started = await rerunDeliveries(tx, deliveryIds);
    return { taken: jobs.map((job) => job.id), created: started.length };
  },
};
