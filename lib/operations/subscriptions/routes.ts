import { transaction, type Queryable } from "../../../db/connection";
import { idParamsSchema, pageOf } from "../../model/api/common";
import { startedDeliverySchema } from "../../model/api/deliveries";
import {
  backfillRequestSchema,
  backfillSchema,
  subscriptionCountsSchema,
  subscriptionFilterSchema,
  subscriptionListQuerySchema,
  subscriptionSchema,
  type Subscription,
} from "../../model/api/subscriptions";
import { SignalboxError } from "../../model/errors";
import { roundedNumberFault, toJsonText } from "../../model/json-text";
import type { Redactor } from "../../model/masking/redactor";
import {
  subscriptionInputSchema,
  subscriptionPatchSchema,
  type SubscriptionPatch,
} from "../../model/subscription";
import { backfill, runNow } from "../../subscriptions/run-by-hand";
import {
  createSubscription,
  deleteSubscription,
  updateSubscription,
} from "../../subscriptions/save-subscription";
import {
  noSuchSubscription,
  readStored,
  takeWritersTurn,
  type StoredSubscription,
} from "../../subscriptions/stored-subscription";
import { readRedactor } from "../redaction/read-redactor";
import { restoreWith } from "../redaction/restore";
import { filterFor } from "../redaction/url-sight";
import { route, type Call, type Route } from "../route";
import { auditedChange } from "./audited-settings";
import { countSubscriptions, getSubscription, listSubscriptions } from "./list-subscriptions";
import { readTaskCheck } from "./task-check";

async function refuseUnknownTask(sql: Queryable, task: string): Promise<void> {
  const fault = (await readTaskCheck(sql))(task);
  if (fault) throw new SignalboxError("invalid", `task: ${fault}`);
}

function refuseRoundedParams(body: Buffer): void {
  const fault = roundedNumberFault(body.toString());
  if (fault) throw new SignalboxError("invalid", `params: ${fault}`);
}

/** In the writers' turn, so that it stays as it is read. */
async function lockStored(tx: Queryable, id: string): Promise<StoredSubscription | undefined> {
  await takeWritersTurn(tx);
  return (await readStored(tx, { id }))[0];
}

function withRealParams<Patch extends SubscriptionPatch>(
  redactor: Redactor,
  patch: Patch,
  stored?: StoredSubscription,
): Patch {
  if (patch.params === undefined) return patch;
  const sent = toJsonText(patch.params, "params", true);
  return { ...patch, params: JSON.parse(restoreWith(redactor, sent, stored?.params, "params")) };
}

async function update(
  { sql, params, actor, audit }: Call<{ id: string }>,
  patch: SubscriptionPatch,
): Promise<Subscription> {
  const redactor = await readRedactor(sql);
  return transaction(sql, async (tx) => {
    const stored = await lockStored(tx, params.id);
    const real = stored ? withRealParams(redactor, patch, stored) : patch;
    const { name, changed } = await updateSubscription(tx, params.id, real, actor);
    if (patch.task && changed.includes("task")) await refuseUnknownTask(tx, patch.task);
    await audit(tx, { detail: { name }, ...auditedChange(stored, await lockStored(tx, params.id)) });
    return getSubscription(tx, params.id);
  });
}

const one = { params: idParamsSchema, reply: subscriptionSchema };

export const subscriptionRoutes: Route[] = [
  route({
    method: "GET",
    path: "/subscriptions",
    summary: "List subscriptions",
    role: "viewer",
    query: subscriptionListQuerySchema,
    reply: pageOf(subscriptionSchema),
    handle: (call) => listSubscriptions(call.sql, filterFor(call)),
  }),
  route({
    method: "GET",
    path: "/subscriptions/counts",
    summary: "Count subscriptions by state",
    role: "viewer",
    query: subscriptionFilterSchema,
    reply: subscriptionCountsSchema,
    handle: (call) => countSubscriptions(call.sql, filterFor(call)),
  }),
  route({
    method: "GET",
    path: "/subscriptions/:id",
    summary: "Read a subscription",
    role: "viewer",
    ...one,
    handle: ({ sql, params }) => getSubscription(sql, params.id),
  }),
  route({
    method: "POST",
    path: "/subscriptions",
    summary: "Create a subscription",
    role: "operator",
    audit: "subscription.create",
    body: subscriptionInputSchema,
    reply: subscriptionSchema,
    status: 201,
    async handle({ sql, body, bytes, actor, audit }) {
      refuseRoundedParams(bytes);
      const input = withRealParams(await readRedactor(sql), body);
      return transaction(sql, async (tx) => {
        await refuseUnknownTask(tx, body.task);
        const { id, name } = await createSubscription(tx, input, actor);
        await audit(tx, {
          target: id,
          detail: { name },
          ...auditedChange(undefined, await lockStored(tx, id)),
        });
        return getSubscription(tx, id);
      });
    },
  }),
  route({
    method: "PATCH",
    path: "/subscriptions/:id",
    summary: "Change a subscription",
    role: "operator",
    audit: "subscription.update",
    body: subscriptionPatchSchema,
    ...one,
    handle(call) {
      refuseRoundedParams(call.bytes);
      return update(call, call.body);
    },
  }),
  ...(["pause", "resume"] as const).map((verb) =>
    route({
      method: "POST",
      path: `/subscriptions/:id/${verb}`,
      summary: verb === "pause" ? "Pause a subscription" : "Resume a subscription",
      role: "operator",
      audit: `subscription.${verb}`,
      ...one,
      handle: (call) => update(call, { paused: verb === "pause" }),
    }),
  ),
  route({
    method: "DELETE",
    path: "/subscriptions/:id",
    summary: "Delete a subscription",
    role: "operator",
    audit: "subscription.delete",
    params: idParamsSchema,
    handle: ({ sql, params, audit }) =>
      transaction(sql, async (tx) => {
        const stored = await lockStored(tx, params.id);
        const name = await deleteSubscription(tx, params);
        if (name === undefined) throw noSuchSubscription(params.id);
        await audit(tx, { detail: { name }, ...auditedChange(stored, undefined) });
      }),
  }),
  route({
    method: "POST",
    path: "/subscriptions/:id/run-now",
    summary: "Deliver a subscription now",
    role: "operator",
    audit: "subscription.run-now",
    params: idParamsSchema,
    reply: startedDeliverySchema,
    handle: ({ sql, params, audit }) =>
      transaction(sql, async (tx) => {
        const started = await runNow(tx, params.id);
        await audit(tx, { detail: { deliveryId: started.id } });
        return started;
      }),
  }),
  route({
    method: "POST",
    path: "/subscriptions/:id/backfill",
    summary: "Deliver a subscription's past occurrences",
    role: "operator",
    audit: "subscription.backfill",
    params: idParamsSchema,
    body: backfillRequestSchema,
    reply: backfillSchema,
    handle: ({ sql, params, body, audit }) =>
      transaction(sql, async (tx) => {
        const result = await backfill(tx, params.id, body);
        if (body.dryRun) audit.skip();
        else await audit(tx, { detail: { from: body.from, to: body.to, ...result } });
        return result;
      }),
  }),
];
