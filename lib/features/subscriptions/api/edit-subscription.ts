import type * as z from "zod";
import type { Queryable } from "../../../../db/connection";
import {
  declarationOf,
  destinationSchema,
  type Destination,
  type DestinationInput,
} from "../../../destinations/model";
import { formatDuration } from "../../../model/duration";
import { SignalboxError } from "../../../model/errors";
import type { Redactor } from "../../../model/masking/redactor";
import { toJsonText } from "../../../model/text/json-text";
import { cutShort } from "../../../model/text/words";
import { validate } from "../../../model/validate";
import { readRedactor } from "../../../server/redaction/read-redactor";
import { restoreWith } from "../../../server/redaction/restore";
import { refuseStaleEdit } from "../../../server/refuse-stale-edit";
import type { Call } from "../../../server/route";
import {
  EDITED_FIELDS,
  editedValue,
  isWholeDestination,
  type DestinationFields,
  type EditedField,
  type SubscriptionEdit,
} from "../model/edit";
import { type ForEach, type SubscriptionInput, type SubscriptionPatch } from "../model/input";
import type { ChangedSubscription, Subscription } from "../model/subscriptions";
import { createSubscription, updateSubscription } from "../saving/save-subscription";
import { asWriter, getStored } from "../saving/stored-subscription";
import { auditedChange } from "./audited-settings";
import { getSubscription } from "./list-subscriptions";
import { readTaskChecks } from "./task-check";

const SHOWN_LENGTH = 500;

/** Params as they were sent, with the stored value in place of each that is still hidden. */
export function realParams(redactor: Redactor, sent: unknown, stored?: string): unknown {
  if (sent === undefined) return undefined;
  return JSON.parse(restoreWith(redactor, toJsonText(sent, "params", true), stored, "params"));
}

/** A `forEach` as it was sent, with its params restored likewise. */
export function realForEach(redactor: Redactor, sent: ForEach, stored?: ForEach | null): ForEach {
  return { ...sent, params: realParams(redactor, sent.params, JSON.stringify(stored?.params)) };
}

export async function refuseUnknownTask(tx: Queryable, task: string, field = "task"): Promise<void> {
  const unknown = (await readTaskChecks(tx)).checkTask(task);
  if (unknown) throw new SignalboxError("invalid", `${field}: ${unknown}`);
}

/** The stored destination with some of its fields set. */
function withFields(stored: Destination, given: DestinationFields): DestinationInput {
  const { type = stored.type, ...fields } = given;
  const { schema, target } = declarationOf(type);
  const needed = `destination.${target.name}: is needed to change the type to ${type}`;
  if (type !== stored.type) throw new SignalboxError("invalid", needed);
  const shape: Partial<Record<string, z.ZodType>> = schema.shape;
  const merged: Record<string, unknown> = { ...stored };
  for (const [field, value] of Object.entries(fields)) {
    const parsed = shape[field]?.safeParse(field === "secret" ? value : (value ?? undefined));
    const fault = parsed ? parsed.error?.issues[0]?.message : `a destination of type ${type} has none`;
    merged[field] = parsed?.data;
    if (fault) throw new SignalboxError("invalid", `destination.${field}: ${fault}`);
  }
  return merged as DestinationInput;
}

function shownValue(field: EditedField, value: unknown): string {
  if (field === "destination.secret") return "another";
  if (field === "spread" || field === "deadline") return formatDuration(value as number);
  if (value === null && field !== "params") return "nothing";
  const text =
    field === "params" || field === "forEach" ? JSON.stringify(value) : `"${[value].flat().join(", ")}"`;
  return cutShort(text, SHOWN_LENGTH);
}

/** Params are compared as their editor saw them, which is redacted. */
async function refuseStale(
  tx: Queryable,
  id: string,
  edit: SubscriptionEdit,
  redactor: Redactor,
): Promise<void> {
  const stored = await getSubscription(tx, id);
  const redacted = (params: unknown): unknown =>
    params === undefined ? undefined : JSON.parse(redactor.data(JSON.stringify(params)));
  const forEach = stored.forEach && { ...stored.forEach, params: redacted(stored.forEach.params) };
  const seen = { ...stored, params: redacted(stored.params), forEach };
  // Under another type, the other fields of the destination are no news of their own.
  const type = edit.expected?.["destination.type"];
  const retyped =
    type !== undefined &&
    type !== stored.destination?.type &&
    edit.destination?.type !== stored.destination?.type;
  const fields = EDITED_FIELDS.filter(
    (field) => !retyped || field === "destination.type" || !field.includes("."),
  );
  refuseStaleEdit(
    edit.expected,
    fields.map((field) => {
      const before = editedValue(seen, field);
      // A secret cannot be compared, so one that is given counts as another.
      const after = field === "destination.secret" ? undefined : editedValue(edit, field);
      return { field, before, after, shown: shownValue(field, before) };
    }),
  );
}

export async function addSubscription(
  call: Call<unknown, unknown, SubscriptionInput>,
): Promise<Subscription> {
  const { sql, body, actor, audit } = call;
  const redactor = await readRedactor(sql);
  const forEach = body.forEach && realForEach(redactor, body.forEach);
  const input = { ...body, params: realParams(redactor, body.params), forEach };
  return asWriter(sql, async (tx) => {
    await refuseUnknownTask(tx, input.task);
    if (forEach) await refuseUnknownTask(tx, forEach.task, "forEach.task");
    const { id, name } = await createSubscription(tx, input, actor);
    await audit(tx, { target: id, detail: { name }, ...auditedChange(undefined, await getStored(tx, id)) });
    return getSubscription(tx, id);
  });
}

/** Changes what an edit names and nothing else, or refuses it whole. */
export async function editSubscription(
  { sql, params: { id }, actor, audit }: Call<{ id: string }>,
  edit: SubscriptionEdit,
): Promise<ChangedSubscription> {
  const redactor = await readRedactor(sql);
  return asWriter(sql, async (tx) => {
    const stored = await getStored(tx, id);
    const { expected, destination, ...rest } = edit;
    if (expected) await refuseStale(tx, id, edit, redactor);
    const patch: SubscriptionPatch = rest;
    if (rest.params !== undefined) patch.params = realParams(redactor, rest.params, stored.params);
    if (rest.forEach) patch.forEach = realForEach(redactor, rest.forEach, stored.forEach);
    if (patch.forEach && patch.forEach.task !== stored.forEach?.task)
      await refuseUnknownTask(tx, patch.forEach.task, "forEach.task");
    if (destination) {
      patch.destination =
        stored.destination && !isWholeDestination(destination)
          ? withFields(stored.destination, destination)
          : validate(destinationSchema, destination);
    }
    if (!stored.declared && patch.task && patch.task !== stored.task) await refuseUnknownTask(tx, patch.task);
    const { name, steered } = await updateSubscription(tx, id, patch, actor);
    const detail = { name, ...Object.fromEntries(Object.entries(steered).filter(([, count]) => count > 0)) };
    await audit(tx, { detail, ...auditedChange(stored, await getStored(tx, id)) });
    return { ...(await getSubscription(tx, id)), ...steered };
  });
}
