import type { Sql } from "../../../db/connection";
import type { Topic } from "../../../db/notifications";
import { watchWrites } from "../../../db/watch-writes";
import { publishAlerts, startAlerts } from "../../features/alerts";
import { startAdvancing, startFanOutExpiry } from "../../features/fan-out";
import { startWatcher } from "../../features/findings";
import { startRollupChores } from "../../features/look-back";
import { installRules, startRuleChores } from "../../features/rules";
import { publishSchedules, startScheduler, startSubscriptionChores } from "../../features/subscriptions";
import type { ConfigData } from "../../model/config";
import { createLog } from "../../runtime/logger";
import type { Service } from "../../runtime/service";
import type { NodeHold } from "./follow-hold";
import type { NodeContext } from "./node-context";

// Where features are wired into a node.

/** A background service. `wakeOn` names the notification that has it run at once. */
export interface NodeService extends Service {
  wake?(detail?: string): void;
  wakeOn?: Topic;
}

export async function publishFeatures(sql: Sql, config: ConfigData, signal?: AbortSignal): Promise<void> {
  await installRules(sql, config.rules, {
    signal,
    onWait: (reason) => createLog("rules").warn(`${reason}. Trying again.`),
  });
  await publishSchedules(sql, config.schedules);
  await publishAlerts(sql, config);
}

export function startFeatures(
  { sql, log, node, controls }: NodeContext,
  config: ConfigData,
  hold: NodeHold,
): NodeService[] {
  const { unlessHeld } = hold;
  const writes = watchWrites(sql, log);
  const schedules = config.schedules.map((schedule) => schedule.name);
  return [
    startRollupChores(sql, log),
    startRuleChores(sql, log),
    startWatcher(sql, log),
    writes,
    startAlerts({ sql, log, hold, writes, process: `node ${node.name}` }),
    { ...startAdvancing(sql, log), wakeOn: "fan-outs" },
    unlessHeld(() => startFanOutExpiry(sql, () => controls.settings.engine.retention, log)),
    { ...unlessHeld(() => startScheduler(sql, schedules, log)), wakeOn: "schedules" },
    unlessHeld(() =>
      startSubscriptionChores(sql, schedules, () => controls.settings.engine.retention.deliveries, log),
    ),
  ];
}
