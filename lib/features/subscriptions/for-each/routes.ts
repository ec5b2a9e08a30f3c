import { idParamsSchema } from "../../../model/api/common";
import { route, type Call } from "../../../server/route";
import { unsavedSettings } from "../api/unsaved-settings";
import { dryRunQuerySchema, dryRunSchema, type DryRun, type DryRunQuery } from "../model/for-each";
import { subscriptionPatchSchema, type SubscriptionPatch } from "../model/input";
import { getStored, type Settings } from "../saving/stored-subscription";
import { dryRun } from "./dry-run";

async function handle(
  { sql, query, body, audit, signal }: Call<unknown, DryRunQuery, SubscriptionPatch>,
  stored?: Settings,
): Promise<DryRun> {
  audit.skip();
  return dryRun(sql, await unsavedSettings(sql, body, stored), query, signal);
}

const common = {
  method: "POST",
  role: "operator",
  analysts: true,
  audit: "subscription.dry-run",
  query: dryRunQuerySchema,
  body: subscriptionPatchSchema,
  reply: dryRunSchema,
} as const;

export const dryRunRoutes = [
  route({
    ...common,
    path: "/subscriptions/dry-run",
    summary: "Show who would get what from a data-driven subscription that is not saved",
    description: "It needs `task`, `forEach` and `destination`, and sends nothing.",
    handle: (call) => handle(call),
  }),
  route({
    ...common,
    path: "/subscriptions/:id/dry-run",
    summary: "Show who would get what from a data-driven subscription, with any unsaved changes",
    params: idParamsSchema,
    handle: async (call) => handle(call, await getStored(call.sql, call.params.id)),
  }),
];
