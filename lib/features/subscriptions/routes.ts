import { transaction } from "../../../db/connection";
import { idParamsSchema, pageOf } from "../../model/api/common";
import { refuseRoundedParams } from "../../server/http/refuse-rounded";
import { filterFor } from "../../server/redaction/url-sight";
import { route } from "../../server/route";
import { csvRoutes } from "./api/csv-routes";
import { addSubscription, editSubscription } from "./api/edit-subscription";
import { countSubscriptions, getSubscription, listSubscriptions } from "./api/list-subscriptions";
import { removeSubscription } from "./api/remove-subscription";
import { scheduleRoutes } from "./api/schedule-routes";
import { deliveryRoutes } from "./deliveries/routes";
import { dryRunRoutes } from "./for-each/routes";
import { startedDeliverySchema } from "./model/deliveries";
import { subscriptionEditSchema } from "./model/edit";
import { subscriptionInputSchema } from "./model/input";
import { tellBackfill } from "./model/receipts";
import {
  backfillRequestSchema,
  backfillSchema,
  changedSubscriptionSchema,
  subscriptionCountsSchema,
  subscriptionFilterSchema,
  subscriptionListQuerySchema,
  subscriptionSchema,
} from "./model/subscriptions";
import { refuseUnownable } from "./ownership/analyst-rules";
import { ownershipRoutes } from "./ownership/routes";
import { recipientRoutes } from "./recipients/routes";
import { getStored } from "./saving/stored-subscription";
import { backfill } from "./scheduling/backfill";
import { runNow } from "./scheduling/run-by-hand";
import { testRoutes } from "./test-send/routes";

const changed = { params: idParamsSchema, reply: changedSubscriptionSchema };

export const routes = [
  route({
    method: "GET",
    path: "/subscriptions",
    summary: "List subscriptions",
    role: "viewer",
    analysts: true,
    query: subscriptionListQuerySchema,
    reply: pageOf(subscriptionSchema),
    handle: (call) => listSubscriptions(call.sql, filterFor(call)),
  }),
  route({
    method: "GET",
    path: "/subscriptions/counts",
    summary: "Count subscriptions by state",
    role: "viewer",
    analysts: true,
    query: subscriptionFilterSchema,
    reply: subscriptionCountsSchema,
    handle: (call) => countSubscriptions(call.sql, filterFor(call)),
  }),
  route({
    method: "GET",
    path: "/subscriptions/:id",
    summary: "Read a subscription",
    role: "viewer",
    analysts: true,
    params: idParamsSchema,
    reply: subscriptionSchema,
    handle: ({ sql, params }) => getSubscription(sql, params.id),
  }),
  route({
    method: "POST",
    path: "/subscriptions",
    summary: "Create a subscription",
    role: "operator",
    analysts: true,
    audit: "subscription.create",
    body: subscriptionInputSchema,
    reply: subscriptionSchema,
    status: 201,
    handle(call) {
      refuseRoundedParams(call.bytes);
      return addSubscription(call);
    },
  }),
  route({
    method: "PATCH",
    path: "/subscriptions/:id",
    summary: "Change a subscription",
    role: "operator",
    analysts: true,
    audit: "subscription.update",
    body: subscriptionEditSchema,
    ...changed,
    handle(call) {
      refuseRoundedParams(call.bytes);
      return editSubscription(call, call.body);
    },
  }),
  ...(["pause", "resume"] as const).map((verb) =>
    route({
      method: "POST",
      path: `/subscriptions/:id/${verb}`,
      summary: verb === "pause" ? "Pause a subscription" : "Resume a subscription",
      role: "operator",
      analysts: true,
      audit: `subscription.${verb}`,
      ...changed,
      handle: (call) => editSubscription(call, { paused: verb === "pause" }),
    }),
  ),
  route({
    method: "DELETE",
    path: "/subscriptions/:id",
    summary: "Delete a subscription",
    role: "operator",
    analysts: true,
    audit: "subscription.delete",
    params: idParamsSchema,
    handle: async ({ sql, params, audit }) => void (await removeSubscription(sql, params.id, audit)),
  }),
  route({
    method: "POST",
    path: "/subscriptions/:id/run-now",
    summary: "Deliver a subscription now",
    role: "operator",
    analysts: true,
    audit: "subscription.run-now",
    params: idParamsSchema,
    reply: startedDeliverySchema,
    handle: ({ sql, params, audit }) =>
      transaction(sql, async (tx) => {
        await refuseUnownable(tx, await getStored(tx, params.id));
        const started = await runNow(tx, params.id);
        await audit(tx, { detail: { name: (await getStored(tx, params.id)).name, deliveryId: started.id } });
        return started;
      }),
  }),
  route({
    method: "POST",
    path: "/subscriptions/:id/backfill",
    summary: "Deliver a subscription's past occurrences",
    role: "operator",
    analysts: true,
    audit: "subscription.backfill",
    params: idParamsSchema,
    body: backfillRequestSchema,
    reply: backfillSchema,
    handle: ({ sql, params, body, audit }) =>
      transaction(sql, async (tx) => {
        await refuseUnownable(tx, await getStored(tx, params.id));
        const result = await backfill(tx, params.id, body);
        const { name } = await getStored(tx, params.id);
        if (body.dryRun) audit.skip();
        else await audit(tx, { detail: { name, message: tellBackfill(result), to: body.to, ...result } });
        return result;
      }),
  }),
  ...ownershipRoutes,
  ...dryRunRoutes,
  ...csvRoutes,
  ...scheduleRoutes,
  ...deliveryRoutes,
  ...recipientRoutes,
  ...testRoutes,
];
