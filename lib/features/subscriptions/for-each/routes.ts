import { idParamsSchema } from "../../../model/api/common";
import { SignalboxError } from "../../../model/errors";
import { readRedactor } from "../../../server/redaction/read-redactor";
import { route, type Call } from "../../../server/route";
import { realForEach, realParams, refuseUnknownTask } from "../api/edit-subscription";
import { dryRunQuerySchema, dryRunSchema, type DryRun, type DryRunQuery } from "../model/for-each";
import { subscriptionPatchSchema, type SubscriptionPatch } from "../model/input";
import { refuseUnownable } from "../ownership/analyst-rules";
import { applyPatch } from "../saving/save-subscription";
import { getStored, type Settings } from "../saving/stored-subscription";
import { dryRun } from "./dry-run";

async function handle(
  { sql, query, body, audit, signal }: Call<unknown, DryRunQuery, SubscriptionPatch>,
  stored?: Settings,
): Promise<DryRun> {
  audit.skip();
  const redactor = await readRedactor(sql);
  const params = realParams(redactor, body.params, stored?.params);
  const forEach = body.forEach && realForEach(redactor, body.forEach, stored?.forEach);
  const settings = applyPatch(stored, { ...body, params, forEach });
  if (!settings.task) throw new SignalboxError("invalid", "task: is missing");
  await refuseUnownable(sql, settings);
  await refuseUnknownTask(sql, settings.task);
  return dryRun(sql, settings, query, signal);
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
