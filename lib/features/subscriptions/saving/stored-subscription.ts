import { and, eq, sql as raw } from "drizzle-orm";
import type { SelectResultFields } from "drizzle-orm/query-builders/select.types";
import { createHash } from "node:crypto";
import { type Queryable } from "../../../../db/connection";
import { withLock } from "../../../../db/locks";
import { notify } from "../../../../db/notifications";
import { orm } from "../../../../db/orm";
import { subscription as s } from "../../../../db/schema/subscriptions";
import { destinationTarget } from "../../../destinations/model";
import { SignalboxError } from "../../../model/errors";
import { pick } from "../../../model/pick";
import { validate } from "../../../model/validate";
import { anyOf } from "../any-of";
import { resumeDeliveries, stopDeliveries } from "../deliveries/pause-deliveries";
import { moveSpreadRuns, replaceUnstarted } from "../deliveries/waiting-jobs";
import { forEachFault } from "../for-each/check-settings";
import { newScheduleSchema } from "../model/cron/cron";
import { NONE_STEERED, type Steered } from "../model/subscriptions";
import { ownCreated, refuseAnalystFaults } from "../ownership/check-changes";
import { subscriptionsInScope } from "../ownership/in-scope";
import { planDueTimes, type DueTime } from "./plan-due-times";

/** All that can be set on a subscription, but for its secret. */
export const settingColumns = {
  ...pick(s, ["name", "cron", "timezone", "task", "destination", "secretEnv", "catchUp", "skipOverlap"]),
  ...pick(s, ["format", "skipEmpty", "forEach", "calendar", "onHoliday", "schedule", "owner"]),
  ...pick(s, ["startAt", "endAt"]),
  params: raw<string>`params::text`,
  spread: s.spreadMs,
  deadline: s.deadlineMs,
  /** On its own, whatever its shared schedule is. */
  paused: raw<boolean>`paused_at is not null and not paused_with_schedule`,
};
const STATE_KEYS = ["id", "declared", "problem", "keptDays", "pausedWithSchedule"] as const;
const storedColumns = { ...settingColumns, ...pick(s, ["secret", ...STATE_KEYS]) };

export type StoredSubscription = SelectResultFields<typeof storedColumns>;
export type Settings = Omit<StoredSubscription, (typeof STATE_KEYS)[number]>;

export interface Change {
  /** Absent for a new subscription. */
  stored: StoredSubscription | undefined;
  settings: Settings;
}

export function noSuchSubscription(id: string): SignalboxError {
  return new SignalboxError("not_found", `There is no subscription ${id}.`);
}

/** A transaction that keeps other writers out, so that two cannot both find a name free, or lock rows in another order. */
export function asWriter<T>(sql: Queryable, work: (tx: Queryable) => Promise<T>): Promise<T> {
  return withLock(sql, "subscriptions", work);
}

/** Reads subscriptions with their secrets. */
export async function readStored(
  tx: Queryable,
  names: readonly string[],
  declared = false,
): Promise<StoredSubscription[]> {
  const where = and(anyOf(s.name, names), eq(s.declared, declared), subscriptionsInScope(tx));
  return orm(tx).select(storedColumns).from(s).where(where);
}

export async function getStored(tx: Queryable, id: string): Promise<StoredSubscription> {
  const [stored] = await orm(tx)
    .select(storedColumns)
    .from(s)
    .where(and(eq(s.id, id), subscriptionsInScope(tx)));
  if (!stored) throw noSuchSubscription(id);
  return stored;
}

/** Whether a change alters any setting. */
export function isAltered({ stored, settings }: Change): boolean {
  const keys = Object.keys(settings) as (keyof Settings)[];
  const asText = (value: unknown): unknown => (typeof value === "object" ? JSON.stringify(value) : value);
  return !stored || keys.some((key) => asText(settings[key]) !== asText(stored[key]));
}

/** It depends on the name alone, so it is the same on every node and after an export and import. */
export function offsetWithin(spreadMs: number, name: string): number {
  return spreadMs && createHash("sha256").update(name).digest().readUIntBE(0, 6) % spreadMs;
}

const idsOf = (changes: readonly Change[]): string[] => changes.flatMap(({ stored }) => stored?.id ?? []);

/** Has the deliveries that are under way follow changes that have just been stored. */
async function updateDeliveries(
  tx: Queryable,
  changes: readonly (Change & { due: DueTime })[],
  actor: string,
): Promise<Steered> {
  const altering = (...keys: (keyof Settings)[]): Change[] =>
    changes.filter(({ stored, settings }) => keys.some((key) => stored?.[key] !== settings[key]));
  const switched = (to: DueTime["switchedTo"]): string[] =>
    idsOf(changes.filter(({ due }) => due.switchedTo === to));
  const stopped = await stopDeliveries(tx, switched("paused"), actor);
  const sourceOf = ({ task, params, forEach, destination }: Settings): string =>
    JSON.stringify([task, params, forEach, forEach && destination?.type]);
  const resourced = changes.filter(
    ({ stored, settings }) => stored && sourceOf(stored) !== sourceOf(settings),
  );
  await replaceUnstarted(tx, idsOf(resourced), actor);
  const { resumed, missed } = await resumeDeliveries(tx, switched("running"));
  // The spread may have changed during the pause.
  await moveSpreadRuns(tx, [...idsOf(altering("spread", "name")), ...switched("running")]);
  return { stoppedDeliveries: stopped, resumedDeliveries: resumed, missedDeliveries: missed };
}

/** Stores changes, inside `asWriter`. The rows travel as one parameter. */
export async function writeSubscriptions(
  tx: Queryable,
  changes: readonly Change[],
  { actor, declared = false }: { actor: string; declared?: boolean },
): Promise<Steered> {
  const real = changes.filter((change) => change.stored?.problem || isAltered(change));
  if (real.length === 0) return NONE_STEERED;
  await refuseAnalystFaults(tx, real);
  for (const { stored, settings } of real) {
    const fault = forEachFault(settings, stored);
    if (fault) throw new SignalboxError("invalid", real.length > 1 ? `${settings.name}: ${fault}` : fault);
  }
  // What is stored may be what stopped the schedule.
  for (const { stored, settings } of real)
    if (stored?.problem) validate(newScheduleSchema, settings, settings.name);
  const planned = await planDueTimes(tx, real, actor);

  const rows = planned.map(({ stored, settings, due }) => ({
    ...settings,
    ...due,
    id: stored?.id,
    target: settings.destination && destinationTarget(settings.destination),
    offsetMs: offsetWithin(settings.spread, settings.name),
  }));
  await tx`
    with given as (
      select * from json_to_recordset(${JSON.stringify(rows)}::text::json) g(
        id bigint, name text, cron text, timezone text, task text, params text, destination json, target text,
        secret text, "secretEnv" text, "catchUp" text, "skipOverlap" boolean, spread integer, "offsetMs" integer, deadline bigint,
        format text, "skipEmpty" boolean, "forEach" json, calendar text, "onHoliday" text, "startAt" text, "endAt" text,
        schedule text, owner text, "pausedBy" text, "pausedWithSchedule" boolean, "keptDays" json, reschedule boolean, "nextDueAt" timestamptz)
    ), updated as (
      update signalbox.subscription s
      set name = g.name, cron = g.cron, timezone = g.timezone, task = g.task, params = g.params::json,
          destination = g.destination, target = g.target, secret = g.secret, secret_env = g."secretEnv",
          secret_changed_at = case when (s.secret, s.secret_env) is distinct from (g.secret, g."secretEnv")
            then clock_timestamp() else s.secret_changed_at end,
          catch_up = g."catchUp", skip_overlap = g."skipOverlap", spread_ms = g.spread, offset_ms = g."offsetMs", deadline_ms = g.deadline,
          format = g.format, skip_empty = g."skipEmpty", for_each = g."forEach", calendar = g.calendar, on_holiday = g."onHoliday",
          start_at = g."startAt", end_at = g."endAt", schedule = g.schedule, owner = g.owner,
          paused_at = case when g."pausedBy" is not null then coalesce(s.paused_at, clock_timestamp()) end,
          paused_by = case when g."pausedBy" is not null and s.paused_with_schedule = g."pausedWithSchedule"
            then coalesce(s.paused_by, g."pausedBy") else g."pausedBy" end,
          paused_with_schedule = g."pausedWithSchedule", kept_days = g."keptDays",
          next_due_at = case when g.reschedule then g."nextDueAt" else s.next_due_at end,
          problem = case when not g.reschedule then s.problem end, updated_at = now()
      from given g where s.id = g.id
    )
    insert into signalbox.subscription
      (name, declared, cron, timezone, task, params, destination, target, secret, secret_env, catch_up, skip_overlap,
       spread_ms, offset_ms, deadline_ms, format, skip_empty, for_each, calendar, on_holiday, start_at, end_at, schedule, owner,
       paused_at, paused_by, paused_with_schedule, next_due_at)
    select name, ${declared}::boolean, cron, timezone, task, params::json, destination, target, secret, "secretEnv",
           "catchUp", "skipOverlap", spread, "offsetMs", deadline,
           format, "skipEmpty", "forEach", calendar, "onHoliday", "startAt", "endAt", schedule, owner,
           case when "pausedBy" is not null then now() end, "pausedBy", "pausedWithSchedule", "nextDueAt"
    from given where id is null`;
  await ownCreated(tx, real);
  await notify(tx, "schedules");
  return updateDeliveries(tx, planned, actor);
}
