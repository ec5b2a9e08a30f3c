import type postgres from "postgres";
import { transaction, type Queryable } from "../../../db/connection";
import { formatDuration } from "../../model/duration";
import { cameLater, sentences } from "../../model/text/effects";
import { counted } from "../../model/text/words";
import { confirmedIn } from "../../server/plans/id-set";
import {
  planIds,
  plannedIds,
  refuseIfCompleted,
  secondRun,
  type StepCall,
  type StepHandlers,
  type StepResult,
} from "../findings";
import { removeSubscription } from "./api/remove-subscription";
import { getStored } from "./saving/stored-subscription";
import { spreadHerds, toSpread } from "./scheduling/herds";
import { readSchedule, runNow } from "./scheduling/run-by-hand";

declare module "../findings/model/remedy" {
  interface StepFields {
    "dismiss-deliveries": Dismissal;
    "spread-subscriptions": { herdSize: number; spread: number };
    "remove-schedule": { id: string };
    /** With `since`, any job of its task that has completed after that time makes the run needless. */
    "run-schedule": { id: string; since?: string };
  }
}

interface Dismissal {
  state: "failed" | "missed";
  cause: string;
  ids?: string[];
  /** Leaves out each subscription's latest, for a step that reruns it. */
  exceptLatest?: boolean;
}

function toDismiss(sql: Queryable, { state, cause, ids, exceptLatest }: Dismissal): postgres.Fragment {
  const undismissed = sql`
    signalbox.delivery where state in ('failed', 'missed') and not dismissed and state = ${state} and cause = ${cause}
      ${ids ? sql`and id = any (${ids}::int8[])` : sql``}`;
  if (!exceptLatest) return sql`select id from ${undismissed}`;
  // That of a subscription which has been deleted cannot be rerun.
  const latest = sql`
    select distinct on (subscription_id) id from ${undismissed} and subscription_id in (select id from signalbox.subscription)
    order by subscription_id, due_at desc`;
  return sql`select id from ${undismissed} and (id in (${latest})) is not true`;
}

function dismissDeliveries(call: StepCall, step: Dismissal): Promise<StepResult> {
  return transaction(call.sql, async (tx) => {
    const { state, cause } = step;
    const { count } = await tx`
      update signalbox.delivery set dismissed = true
      where id in (${toDismiss(tx, step)} and ${confirmedIn(tx, plannedIds(call))} order by id for update)`;
    const [{ later }] = await tx<
      [{ later: number }]
    >`select count(*)::int as later from (${toDismiss(tx, step)}) d`;
    const message = sentences(`Stopped reporting ${counted(count, `${state} delivery`)}`, cameLater(later));
    await call.audit(tx, { action: "delivery.dismiss", detail: { message, state, cause, count } });
    return { did: message };
  });
}

/** Without `since` the finding outlasts the run, so only one by hand in the last minute is taken for the same. */
async function refuseSecondRun(tx: Queryable, id: string, since: string | undefined): Promise<void> {
  const { name } = await readSchedule(tx, id, { lock: true });
  const [{ task, pending, justRan }] = await tx<[{ task: string; pending: boolean; justRan: boolean }]>`
    select task,
      exists (select from signalbox.delivery d where d.subscription_id = s.id and d.state = 'pending') as pending,
      exists (
        select from signalbox.delivery d
        where d.subscription_id = s.id and d.origin = 'run-now' and d.state = 'delivered'
          and d.finished_at > now() - interval '1 minute') as "justRan"
    from signalbox.subscription s where id = ${id}::int8`;
  if (pending) throw secondRun(`a run of schedule ${name} is under way`);
  if (since) await refuseIfCompleted(tx, task, since);
  else if (justRan) throw secondRun(`schedule ${name} was run by hand within the last minute`);
}

export const remedySteps: StepHandlers = {
  "dismiss-deliveries": {
    plan: ({ sql }, step) => planIds(sql, toDismiss(sql, step), "stop reporting", `${step.state} delivery`),
    run: dismissDeliveries,
  },
  "spread-subscriptions": {
    plan: ({ sql }, { herdSize, spread }) =>
      planIds(sql, toSpread(sql, herdSize, spread), "spread", "subscription"),
    run: (call, { herdSize, spread }) =>
      transaction(call.sql, async (tx) => {
        const count = await spreadHerds(tx, herdSize, spread, call.actor, plannedIds(call));
        await call.audit(tx, { action: "subscription.spread", after: { spread }, detail: { count } });
        return { did: `spread ${counted(count, "subscription")} over ${formatDuration(spread)}` };
      }),
  },
  "run-schedule": {
    intent: (step) => ({ ...step, since: undefined }),
    run: ({ sql, audit }, { id, since }) =>
      transaction(sql, async (tx) => {
        await refuseSecondRun(tx, id, since);
        const started = await runNow(tx, id);
        const { name } = await getStored(tx, id);
        await audit(tx, {
          action: "subscription.run-now",
          target: id,
          detail: { name, deliveryId: started.id },
        });
        return { did: `started job ${started.jobId} of schedule ${name}` };
      }),
  },
  "remove-schedule": {
    run: async ({ sql, audit }, { id }) => ({
      did: `removed schedule ${await removeSubscription(sql, id, audit)}`,
    }),
  },
};
