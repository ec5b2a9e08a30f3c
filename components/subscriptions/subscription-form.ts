import type { Subscription } from "@/lib/model/api/subscriptions";
import type { CatchUp } from "@/lib/model/delivery-states";
import { destinationTarget, type Destination } from "@/lib/model/destination";
import { durationText } from "@/lib/model/duration";
import { messageOf } from "@/lib/model/errors";
import { SUBSCRIPTION_DEFAULTS, subscriptionInputSchema } from "@/lib/model/subscription";
import { secretFault } from "@/lib/model/webhook-secret";

/** The editor's fields, as typed. */
export interface Form {
  name: string;
  task: string;
  params: string;
  cron: string;
  timezone: string;
  type: Destination["type"];
  to: string;
  subject: string;
  secret: string;
  secretEnv: string;
  removeSecret: boolean;
  catchUp: CatchUp;
  skipOverlap: boolean;
  spread: string;
  deadline: string;
}
export type Faults = Partial<Record<keyof Form, string>>;

export function toForm(stored: Subscription | undefined): Form {
  const { params, catchUp, skipOverlap, spread, deadline } = stored ?? SUBSCRIPTION_DEFAULTS;
  const destination = stored?.destination;
  return {
    name: stored?.name ?? "",
    task: stored?.task ?? "",
    params: JSON.stringify(params, null, 2),
    cron: stored?.cron ?? "30 8 * * MON",
    timezone: stored?.timezone ?? Intl.DateTimeFormat().resolvedOptions().timeZone,
    type: destination?.type ?? "email",
    to: destination ? destinationTarget(destination) : "",
    subject: (destination?.type === "email" && destination.subject) || "",
    secret: "",
    secretEnv: stored?.secretEnv ?? "",
    removeSecret: false,
    catchUp,
    skipOverlap,
    spread: durationText(spread),
    deadline: durationText(deadline),
  };
}

function destinationOf({ type, to, subject, secret, secretEnv, removeSecret }: Form): unknown {
  if (type === "email") return { type, to: to.trim(), subject: subject || undefined };
  if (type === "file") return { type, path: to.trim() };
  const given = secret.trim() || (secretEnv.trim() ? { env: secretEnv.trim() } : undefined);
  return { type, url: to.trim(), secret: removeSecret ? null : given };
}

function bodyOf(form: Form, faults: Faults): Record<string, unknown> {
  const { task, cron, timezone, catchUp, skipOverlap } = form;
  let params: unknown;
  try {
    params = JSON.parse(form.params.trim() || "{}");
  } catch (error) {
    faults.params = `is not JSON: ${messageOf(error)}`;
  }
  return {
    name: form.name.trim(),
    task,
    params,
    cron,
    timezone,
    destination: destinationOf(form),
    catchUp,
    skipOverlap,
    spread: form.spread.trim() || SUBSCRIPTION_DEFAULTS.spread,
    deadline: form.deadline.trim() || SUBSCRIPTION_DEFAULTS.deadline,
  };
}

/** The request's body. An edit sends only what differs from `before`, so it undoes no one else's change. */
export function readForm(form: Form, before?: Form): { body: Record<string, unknown>; faults: Faults } {
  const faults: Faults = {};
  const body = bodyOf(form, faults);
  for (const { path, message } of subscriptionInputSchema.safeParse(body).error?.issues ?? []) {
    const named = path[0] === "destination" ? path[1] : path[0];
    const key = named === "secret" && !form.secret.trim() ? "secretEnv" : named;
    faults[key === "url" || key === "path" ? "to" : (key as keyof Form)] ??= message;
  }
  const weak =
    form.type === "webhook" && !form.removeSecret && form.secret.trim() && secretFault(form.secret.trim());
  if (weak) faults.secret = weak;
  if (!before) return { body, faults };
  const earlier = bodyOf(before, {});
  const changed = Object.entries(body).filter(
    ([key, value]) => JSON.stringify(value) !== JSON.stringify(earlier[key]),
  );
  return { body: Object.fromEntries(changed), faults };
}
