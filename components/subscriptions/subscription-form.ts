import {
  declarationOf,
  destinationTexts,
  isTargetField,
  optionsOf,
  type Destination,
  type DestinationOption,
} from "@/lib/destinations/model";
import { secretFault } from "@/lib/destinations/webhook/model/secret";
import { newScheduleFaults } from "@/lib/features/subscriptions/model/cron/cron";
import {
  EDITED_FIELDS,
  editedValue,
  subscriptionEditSchema,
  type EditedField,
} from "@/lib/features/subscriptions/model/edit";
import { SUBSCRIPTION_DEFAULTS } from "@/lib/features/subscriptions/model/input";
import type { Subscription } from "@/lib/features/subscriptions/model/subscriptions";
import type { Expected } from "@/lib/model/api/expected";
import { durationText } from "@/lib/model/duration";
import { messageOf } from "@/lib/model/errors";
import { readDuration, readJson } from "@/lib/model/text/typed-input";
import { readSchedule, toScheduleValues, type ScheduleValues } from "./schedule/schedule-form";

export interface ForEachValues {
  task: string;
  params: string;
  sameReport: boolean;
}

/** The editor's fields, as typed. */
export interface Values extends Record<DestinationOption, string>, ScheduleValues {
  name: string;
  task: string;
  params: string;
  format: string;
  skipEmpty: boolean;
  forEach: ForEachValues | null;
  owner: string;
  type: Destination["type"];
  to: string;
  secret: string;
  secretEnv: string;
  removeSecret: boolean;
  catchUp: string;
  skipOverlap: boolean;
  spread: string;
  deadline: string;
}
export type Faults = Partial<Record<keyof Values, string>>;

const asTyped = (params: unknown): string => JSON.stringify(params ?? {}, null, 2);
const readParams = (typed: string): unknown => readJson(typed.trim() || "{}");

/** `task` is what a new subscription starts with. */
export function toForm(stored: Subscription | undefined, task = ""): Values {
  const { params, format, skipEmpty, forEach, owner, catchUp, skipOverlap, spread, deadline } =
    stored ?? SUBSCRIPTION_DEFAULTS;
  const destination = stored?.destination;
  return {
    name: stored?.name ?? "",
    task: stored?.task ?? task,
    params: JSON.stringify(params, null, 2),
    format,
    skipEmpty,
    forEach: forEach && {
      task: forEach.task,
      params: asTyped(forEach.params),
      sameReport: forEach.sameReport ?? false,
    },
    owner: owner ?? "",
    ...toScheduleValues(stored),
    type: destination?.type ?? "email",
    ...destinationTexts(destination),
    secret: "",
    secretEnv: stored?.secretEnv ?? "",
    removeSecret: false,
    catchUp,
    skipOverlap,
    spread: durationText(spread),
    deadline: durationText(deadline),
  };
}

type Body = Record<string, unknown>;
interface Edit {
  before: Values;
  expected: Expected<EditedField>;
}
type Edited = (key: keyof Values) => boolean;

/** A stored subscription's fields, as its editor first saw them. */
export function toExpected(stored: Subscription): Expected<EditedField> {
  return Object.fromEntries(EDITED_FIELDS.map((field) => [field, editedValue(stored, field)]));
}

function secretOf({ secret, secretEnv, removeSecret }: Values): unknown {
  if (removeSecret) return null;
  return secret.trim() || (secretEnv.trim() ? { env: secretEnv.trim() } : undefined);
}

/** A whole destination, or with no `type` the fields that were edited. */
function destinationOf(form: Values, whole: boolean, edited: Edited): Body {
  const declaration = declarationOf(form.type);
  const fields: Body = whole ? { type: form.type } : {};
  if (whole || edited("to")) fields[declaration.target.name] = form.to.trim();
  for (const option of optionsOf(declaration))
    if (whole ? form[option] : edited(option)) fields[option] = form[option] || null;
  const secret = secretOf(form);
  const secretEdited = whole || edited("secret") || edited("secretEnv") || edited("removeSecret");
  if ("secret" in declaration.schema.shape && secretEdited && secret !== undefined) fields.secret = secret;
  return fields;
}

const READERS = {
  name: (form) => form.name.trim(),
  task: (form) => form.task,
  params: (form) => readParams(form.params),
  format: (form) => form.format,
  skipEmpty: (form) => form.skipEmpty,
  forEach: ({ forEach }) =>
    forEach && {
      task: forEach.task,
      params: readParams(forEach.params),
      sameReport: forEach.sameReport || undefined,
    },
  owner: (form) => form.owner.trim() || null,
  catchUp: (form) => form.catchUp,
  skipOverlap: (form) => form.skipOverlap,
  spread: (form) => (form.spread.trim() ? readDuration(form.spread) : SUBSCRIPTION_DEFAULTS.spread),
  deadline: (form) => (form.deadline.trim() ? readDuration(form.deadline) : SUBSCRIPTION_DEFAULTS.deadline),
} satisfies Partial<Record<keyof Values, (form: Values) => unknown>>;

function faultsOf(form: Values, body: Body): Faults {
  const faults: Faults = newScheduleFaults(body);
  for (const { path, message } of subscriptionEditSchema.safeParse(body).error?.issues ?? []) {
    const named = path[0] === "destination" ? path[1] : path[0];
    const key = named === "secret" && !form.secret.trim() ? "secretEnv" : named;
    faults[isTargetField(key) ? "to" : (key as keyof Values)] ??= message;
  }
  if (!form.forEach && !form.to.trim()) faults.to ??= declarationOf(form.type).target.whenEmpty;
  const { secret } = Object(body.destination) as Body;
  const weak = typeof secret === "string" && secretFault(secret);
  return weak ? { ...faults, secret: weak } : faults;
}

/**
 * The part of `expected` that an edit rests on. A whole destination replaces all the fields of the old one, which are
 * not known once a colleague has changed its type.
 */
function expectedFor(body: Body, { before, expected }: Edit): Expected<EditedField> {
  const destination = body.destination as Body | undefined;
  const restsOn = (field: string): boolean => {
    const [key = "", part] = field.split(".");
    if (!part) return key in body;
    if (!destination || part === "type") return destination !== undefined;
    return expected["destination.type"] === before.type && ("type" in destination || part in destination);
  };
  return Object.fromEntries(Object.entries(expected).filter(([field]) => restsOn(field)));
}

/**
 * The request's body. An edit sends, and checks, only the fields that differ from `before`, each with the value that
 * it is meant to replace. So it undoes no one else's change.
 */
export function readForm(form: Values, edit?: Edit): { body: Body; faults: Faults } {
  const edited: Edited = (key) => !edit || form[key] !== edit.before[key];
  const body: Body = readSchedule(form, edit?.before);
  const unread: Faults = {};
  for (const key of (Object.keys(READERS) as (keyof typeof READERS)[]).filter(edited)) {
    try {
      body[key] = READERS[key](form);
    } catch (error) {
      unread[key] = messageOf(error);
    }
  }
  const fields = destinationOf(form, edited("type"), edited);
  // A colleague may have changed the type, and the operator been told of it.
  const retyped = form.type !== edit?.expected["destination.type"];
  if (Object.keys(fields).length > 0) body.destination = retyped ? destinationOf(form, true, edited) : fields;

  const faults = { ...faultsOf(form, body), ...unread };
  return { body: edit ? { ...body, expected: expectedFor(body, edit) } : body, faults };
}

/** What a dry run or a test lays over the stored subscription: an edit's body, with the whole of its destination. */
export function toTrial(form: Values, { expected: _, ...body }: Body): Body {
  return body.destination ? { ...body, destination: destinationOf(form, true, () => true) } : body;
}
