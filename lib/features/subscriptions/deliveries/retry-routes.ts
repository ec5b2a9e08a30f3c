import { transaction } from "../../../../db/connection";
import { idParamsSchema } from "../../../model/api/common";
import { SignalboxError } from "../../../model/errors";
import { route, type Call } from "../../../server/route";
import { deliverySchema, type Delivery } from "../model/deliveries";
import { getDelivery } from "./list-deliveries";
import { giveUp, retryNow, type RetryAction } from "./steer-retries";

function whyNot(action: RetryAction, { state, cause, report }: Delivery): string {
  if (state === "delivered") return "has been delivered already";
  if (state !== "pending") return `has ended as ${state}. To send it, rerun it`;
  if (action === "retry")
    return cause ? "is being sent at this moment" : "has not failed, so no retry is waiting";
  return report && cause
    ? "is being given up already"
    : "has not come to sending. To stop it, cancel or kill its job";
}

function steer(action: RetryAction, { sql, params, actor, audit }: Call<{ id: string }>): Promise<Delivery> {
  return transaction(sql, async (tx) => {
    const before = await getDelivery(tx, params.id);
    const fitted = await (action === "retry" ? retryNow(tx, [params.id]) : giveUp(tx, [params.id], actor));
    const after = await getDelivery(tx, params.id);
    if (fitted.length === 0)
      throw new SignalboxError("conflict", `Delivery ${params.id} ${whyNot(action, after)}.`);
    await audit(tx, {
      detail: { name: before.name, cause: before.cause, jobId: before.jobId },
      ...(action === "retry"
        ? { before: { nextTryAt: before.nextTryAt }, after: { nextTryAt: after.nextTryAt } }
        : { before: { state: "pending" }, after: { state: "failed" } }),
    });
    return after;
  });
}

export const retryRoutes = (["retry", "give-up"] as const).map((action) =>
  route({
    method: "POST",
    path: `/deliveries/:id/${action}`,
    summary:
      action === "retry" ? "Send a delivery now, ahead of its next retry" : "Stop trying to send a delivery",
    description: `The reply is 409 unless it ${action === "retry" ? "waits for a retry" : "is rendered and pending"}.`,
    role: "operator",
    analysts: true,
    audit: `delivery.${action}`,
    params: idParamsSchema,
    reply: deliverySchema,
    handle: (call) => steer(action, call),
  }),
);
