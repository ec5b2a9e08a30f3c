import { eq } from "drizzle-orm";
import { randomUUID } from "node:crypto";
import type { Queryable } from "../../../../db/connection";
import { orm } from "../../../../db/orm";
import { testAddress } from "../../../../db/schema/destinations";
import { analystOf } from "../../../../db/scope";
import { addressFault, readRecipientLimit } from "../../../destinations/allowed-domains";
import { isAddress } from "../../../destinations/email/model/mailboxes";
import { idParamsSchema } from "../../../model/api/common";
import { SignalboxError } from "../../../model/errors";
import { pick } from "../../../model/pick";
import { route, type Call } from "../../../server/route";
import { askWorker, readLiveTasks, refusePaused } from "../../reports";
import { unsavedSettings } from "../api/unsaved-settings";
import {
  testAddressSchema,
  testOutcomeSchema,
  testRequestSchema,
  type TestOutcome,
  type TestRequest,
} from "../model/test-send";
import { TEST_TASK } from "../model/test-task";
import { getStored, type Settings, type StoredSubscription } from "../saving/stored-subscription";
import { scheduledFor } from "../scheduling/scheduled-for";
import type { TestOrder } from "./order";

/** An analyst goes by their key, so that a name used again does not inherit the address. */
const senderOf = ({ sql, actor }: Pick<Call, "sql" | "actor">): string => analystOf(sql) ?? actor;

async function usualAddress({ sql, actor }: Pick<Call, "sql" | "actor">): Promise<string | null> {
  const [last] = await orm(sql)
    .select()
    .from(testAddress)
    .where(eq(testAddress.actor, senderOf({ sql, actor })));
  return last?.address ?? (isAddress(actor) ? actor : null);
}

async function chooseAddress(call: Call<unknown, unknown, TestRequest>): Promise<string> {
  const to = call.body.to ?? (await usualAddress(call));
  const fault = to
    ? addressFault(to, await readRecipientLimit(call.sql))
    : "give the address that is to get the test";
  if (!to || fault) throw new SignalboxError("invalid", `to: ${fault}`);
  return to;
}

async function refuseUnrunnable(sql: Queryable, { task, forEach }: Settings): Promise<void> {
  const live = await readLiveTasks(sql);
  if (!live) throw new SignalboxError("unavailable", "No node is running, and only a node can send a test.");
  if (!live.has(TEST_TASK))
    throw new SignalboxError("conflict", "A test goes by mail, and the config has no deliveries.smtp.");
  await refusePaused(sql, forEach ? [forEach.task, task] : [task]);
}

async function sendTest(
  call: Call<unknown, unknown, TestRequest>,
  stored?: StoredSubscription,
): Promise<TestOutcome> {
  const { sql, audit, signal } = call;
  const { to: _to, row, dueAt = new Date(), ...patch } = call.body;
  const settings = await unsavedSettings(sql, patch, stored);
  const { task, forEach, destination, secret, secretEnv } = settings;
  if (stored?.declared)
    throw new SignalboxError(
      "conflict",
      `"${stored.name}" is one of the config's schedules, and sends nothing.`,
    );
  if (row !== undefined && !forEach)
    throw new SignalboxError("invalid", "row: only a subscription with forEach has rows");
  const to = await chooseAddress(call);
  await refuseUnrunnable(sql, settings);

  const name = settings.name || task;
  await orm(sql)
    .insert(testAddress)
    .values({ actor: senderOf(call), address: to })
    .onConflictDoUpdate({ target: testAddress.actor, set: { address: to } });
  // First, since the mail may go although its caller has left.
  await audit(sql, { target: stored?.id ?? null, detail: { name, task, to, row } });
  const request: TestOrder = {
    ...pick(settings, ["timezone", "task", "params", "format", "skipEmpty", "forEach"]),
    name,
    to,
    row,
    dueAt: dueAt.toISOString(),
    scheduledFor: (await scheduledFor(sql, settings, dueAt)).toISOString(),
    messageId: randomUUID(),
    destination: destination ?? { type: "email", to },
    signed: (secret ?? secretEnv) !== null,
  };
  return askWorker<TestOutcome>(sql, { task: TEST_TASK, name: `Test of ${name}`, request }, signal);
}

const common = {
  method: "POST",
  role: "operator",
  analysts: true,
  audit: "subscription.test",
  body: testRequestSchema,
  reply: testOutcomeSchema,
} as const;

export const testRoutes = [
  route({
    method: "GET",
    path: "/subscriptions/test-address",
    summary: "Read where your next test would go",
    role: "operator",
    analysts: true,
    reply: testAddressSchema,
    handle: async (call) => ({ to: await usualAddress(call) }),
  }),
  route({
    ...common,
    path: "/subscriptions/test",
    summary: "Mail the report of a subscription that is not saved to one address",
    handle: (call) => sendTest(call),
  }),
  route({
    ...common,
    path: "/subscriptions/:id/test",
    summary: "Mail a subscription's report to one address, with any unsaved changes",
    params: idParamsSchema,
    handle: async (call) => sendTest(call, await getStored(call.sql, call.params.id)),
  }),
];
