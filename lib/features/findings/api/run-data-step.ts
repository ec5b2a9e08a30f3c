import { transaction } from "../../../../db/connection";
import { dropExpiredHistory } from "../../../engine/store";
import { formatDuration } from "../../../model/duration";
import { cameLater, sentences } from "../../../model/effects";
import { counted } from "../../../model/words";
import { changeBetween } from "../../../server/audit/write-audit";
import { confirmedIn, type IdSet } from "../../../server/plans/id-set";
import {
  askToFlush,
  changeEventSettings,
  MOVE_MS,
  moveEvents,
  readEventSettings,
  tidyEvents,
} from "../../events";
import { repairRule } from "../../rules";
import { removeSubscription, spreadHerds } from "../../subscriptions";
import type { DataStep } from "../model/remedy";
import { listed } from "../words";
import { toDismiss } from "./plan-step";
import type { StepCall, StepResult } from "./run-step";

/** The steps that act on deliveries, subscriptions, events, history and triggers. */
export async function runDataStep(
  { sql, actor, audit }: StepCall,
  step: DataStep,
  confirmed?: IdSet,
): Promise<StepResult> {
  switch (step.do) {
    case "dismiss-deliveries":
      return transaction(sql, async (tx) => {
        const { state, cause } = step;
        const { count } = await tx`
          update signalbox.delivery set dismissed = true
          where id in (${toDismiss(tx, step)} and ${confirmedIn(tx, confirmed)} order by id for update)`;
        const [{ later }] = await tx<
          [{ later: number }]
        >`select count(*)::int as later from (${toDismiss(tx, step)}) d`;
        const message = sentences(
          `Stopped reporting ${counted(count, `${state} delivery`)}`,
          cameLater(later),
        );
        await audit(tx, { action: "delivery.dismiss", detail: { message, state, cause, count } });
        return { did: message };
      });
    case "spread-subscriptions":
      return transaction(sql, async (tx) => {
        const count = await spreadHerds(tx, step.herdSize, step.spread, actor, confirmed);
        await audit(tx, { action: "subscription.spread", after: { spread: step.spread }, detail: { count } });
        return { did: `spread ${counted(count, "subscription")} over ${formatDuration(step.spread)}` };
      });
    case "remove-schedule":
      return { did: `removed schedule ${await removeSubscription(sql, step.id, audit)}` };
    case "change-event-settings":
      return transaction(sql, async (tx) => {
        const before = await readEventSettings(tx);
        await changeEventSettings(tx, step.patch, actor);
        const change = changeBetween(before, await readEventSettings(tx));
        await audit(tx, { action: "event.change-settings", ...change });
        const verb = Object.values(step.patch).every((value) => value === null) ? "reset" : "changed";
        return { did: `${verb} ${listed(Object.keys(step.patch), 9)}` };
      });
    case "flush-events": {
      const collectors = (await askToFlush(sql)).length;
      const aggregate = (await readEventSettings(sql)).aggregationEnabled;
      const moved = await moveEvents(sql, { aggregate }, AbortSignal.timeout(MOVE_MS));
      await audit(sql, { action: "event.flush", detail: { collectors, moved } });
      return {
        did: `asked ${counted(collectors, "collector")} to flush, and moved ${counted(moved, "staged event")}`,
      };
    }
    case "drop-history":
      // First, since days that have been dropped stay so if a later one fails.
      await audit(sql, { action: "history.drop", detail: { retention: step.retention } });
      await dropExpiredHistory(sql, step.retention);
      await tidyEvents(sql, step.retention.events);
      return { did: "dropped the old history" };
    case "repair-rule":
      await repairRule(sql, step.rule, (tx) => audit(tx, { action: "rule.repair", target: step.rule }));
      return { did: `restored the trigger of rule ${step.rule}` };
  }
}
