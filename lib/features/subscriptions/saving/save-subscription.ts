import { and, eq, sql as raw } from "drizzle-orm";
import type { Queryable } from "../../../../db/connection";
import { notify } from "../../../../db/notifications";
import { orm } from "../../../../db/orm";
import { subscription as s } from "../../../../db/schema/subscriptions";
import { analystOf } from "../../../../db/scope";
import { declarationOf, type DestinationInput } from "../../../destinations/model";
import { secretFault, variableFault } from "../../../destinations/webhook/model/secret";
import { readAllowEnv } from "../../../destinations/webhook/signing-secret";
import { SignalboxError } from "../../../model/errors";
import type { AnyTask } from "../../../model/jobs/task";
import { toJsonText } from "../../../model/text/json-text";
import { nameSchema, validate } from "../../../model/validate";
import { anyOf } from "../any-of";
import { dropBacklog } from "../deliveries/pause-deliveries";
import {
  SUBSCRIPTION_DEFAULTS,
  subscriptionInputSchema,
  type SubscriptionInput,
  type SubscriptionPatch,
  type UpsertInput,
} from "../model/input";
import type { Steered } from "../model/subscriptions";
import { refuseAnalystFaults } from "../ownership/check-changes";
import { describeFaults, readBounds, recipientFaults } from "../recipients/check-recipients";
import { recordAllDue } from "../scheduling/record-occurrences";
import { refuseUnfitList, refuseUnfitParams } from "./check-params";
import { readTimingCheck, refuseFaults } from "./check-timing";
import { IS_DROPPED } from "./dropped-schedules";
import {
  asWriter,
  getStored,
  readStored,
  writeSubscriptions,
  type Change,
  type Settings,
  type StoredSubscription,
} from "./stored-subscription";

export interface Saved {
  id: string;
  name: string;
  steered: Steered;
}

type Addressing = Pick<Settings, "destination" | "secret" | "secretEnv">;

function splitSecret(given: DestinationInput | undefined, stored: Addressing): Addressing {
  const { destination, secret, secretEnv } = stored;
  if (!given) return { destination, secret, secretEnv };
  if (!("secret" in declarationOf(given.type).schema.shape))
    return { destination: given, secret: null, secretEnv: null };
  const { secret: value, ...rest } = { secret: undefined, ...given };
  if (value === undefined) return { destination: rest, secret, secretEnv };
  return typeof value === "string"
    ? { destination: rest, secret: value, secretEnv: null }
    : { destination: rest, secret: null, secretEnv: value?.env ?? null };
}

/** What is wrong with the secret that a change brings. One that is stored already may be given again, as it is. */
export function newSecretFault({ stored, settings }: Change, allowEnv: string[]): string | undefined {
  const { secret, secretEnv } = settings;
  if (secret !== null) return secret === stored?.secret ? undefined : secretFault(secret);
  const isNew = secretEnv !== null && secretEnv !== stored?.secretEnv;
  return isNew ? variableFault(secretEnv, allowEnv) : undefined;
}

const BLANK: Settings = {
  ...SUBSCRIPTION_DEFAULTS,
  name: "",
  cron: "",
  task: "",
  params: "{}",
  destination: null,
  secret: null,
  secretEnv: null,
};

/** The settings after a patch. For a new subscription the patch has all that is required. */
export function applyPatch(stored: Settings | undefined, patch: SubscriptionPatch): Settings {
  const base = stored ?? BLANK;
  const { params, destination, ...plain } = patch;
  const leavesShared = patch.cron !== undefined && patch.cron !== base.cron;
  return {
    ...base,
    ...(leavesShared && { schedule: null }),
    ...Object.fromEntries(Object.entries(plain).filter(([, value]) => value !== undefined)),
    params: params === undefined ? base.params : toJsonText(params, "params", true),
    ...splitSecret(destination, base),
  };
}

async function save(
  tx: Queryable,
  stored: StoredSubscription | undefined,
  patch: SubscriptionPatch,
  actor: string,
  task?: AnyTask,
): Promise<Saved> {
  const given = applyPatch(stored, patch);
  const timed = (await readTimingCheck(tx, [given]))({ stored, settings: given });
  const change = { stored, settings: timed.settings };
  const { name, secretEnv } = change.settings;
  // Before the other checks, whose errors would tell an analyst of tasks and variables.
  if (analystOf(tx)) await refuseAnalystFaults(tx, [change]);
  refuseFaults(timed.faults);
  const fault = newSecretFault(change, secretEnv === null ? [] : await readAllowEnv(tx));
  if (fault)
    throw new SignalboxError("invalid", `destination.secret${secretEnv === null ? "" : ".env"}: ${fault}`);
  const outside = recipientFaults(change, await readBounds(tx));
  if (outside.length > 0) throw new SignalboxError("invalid", describeFaults(outside));
  await refuseUnfitParams(tx, change, task);
  await refuseUnfitList(tx, change);
  const idOfName = async (): Promise<string | undefined> => (await readStored(tx, [name]))[0]?.id;
  if (name !== stored?.name && (await idOfName()))
    throw new SignalboxError("conflict", `name: a subscription is already named "${name}"`);
  const steered = await writeSubscriptions(tx, [change], { actor });
  return { id: stored?.id ?? String(await idOfName()), name, steered };
}

function declaredInConfig(name: string): SignalboxError {
  const message = `"${name}" is one of the config's schedules. Change it there, or pause it.`;
  return new SignalboxError("conflict", message);
}

export async function createSubscription(
  sql: Queryable,
  input: SubscriptionInput,
  actor: string,
): Promise<Saved> {
  const patch = validate(subscriptionInputSchema, input);
  return asWriter(sql, (tx) => save(tx, undefined, patch, actor));
}

/** Creates a subscription, or updates the one of that name. An unchanged schedule keeps its next due time. */
export async function upsertSubscription(
  sql: Queryable,
  input: UpsertInput,
  actor = "library",
): Promise<Saved> {
  const task = typeof input?.task === "object" ? input.task : undefined;
  const named = task ? { ...input, task: task.name } : input;
  const patch = validate(subscriptionInputSchema, named, "The subscription is not valid");
  return asWriter(sql, async (tx) => save(tx, (await readStored(tx, [patch.name]))[0], patch, actor, task));
}

export function updateSubscription(
  sql: Queryable,
  id: string,
  patch: SubscriptionPatch,
  actor: string,
): Promise<Saved> {
  return asWriter(sql, async (tx) => {
    const stored = await getStored(tx, id);
    if (stored.declared && Object.keys(patch).some((key) => key !== "paused"))
      throw declaredInConfig(stored.name);
    return save(tx, stored, patch, actor);
  });
}

/** Deletes locked subscriptions. Their deliveries stay. */
export async function deleteRows(tx: Queryable, ids: readonly string[]): Promise<void> {
  await orm(tx).delete(s).where(anyOf(s.id, ids));
  await dropBacklog(tx, ids, "deleted");
  await notify(tx, "schedules");
}

/** Inside `asWriter`. One of the config's schedules can be deleted only once it has left the config. */
export async function deleteStored(tx: Queryable, { id, name, declared }: StoredSubscription): Promise<void> {
  if (!declared) await recordAllDue(tx, [id]);
  else if ((await orm(tx).$count(s, and(eq(s.id, id), raw.raw(IS_DROPPED)))) === 0)
    throw declaredInConfig(name);
  await deleteRows(tx, [id]);
}

/** Returns the name, or nothing if there was no such subscription. */
export async function deleteSubscription(
  sql: Queryable,
  which: { name: string },
): Promise<string | undefined> {
  const name = validate(nameSchema, which.name, "name");
  return asWriter(sql, async (tx) => {
    const [stored] = await readStored(tx, [name]);
    if (stored) await deleteStored(tx, stored);
    return stored?.name;
  });
}
