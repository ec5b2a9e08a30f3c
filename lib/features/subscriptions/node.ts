import { startOwnerNotes } from "./owner-notes/send-notes";
import { forgetOldFiles } from "../../destinations/file/written-files";
import type { ChoreContext, NodePart } from "../../engine/node/node-part";
import type { ConfigData } from "../../model/config/config";
import { startLoop, type Loop } from "../../runtime/loop";
import { expireDeliveries } from "./deliveries/expire-deliveries";
import { publishBounds } from "./recipients/check-recipients";
import { publishSchedules, renewSchedules } from "./saving/declared-schedules";
import { noteDroppedSchedules, stopDroppedSchedules, UNDECLARED_FOR_MS } from "./saving/dropped-schedules";
import { watchForPeaks } from "./scheduling/prepare-for-peak";
import { POLL_MS, runSchedules } from "./scheduling/scheduler";

const UPKEEP_MS = 30_000;

const scheduleNames = ({ schedules }: ConfigData): string[] => schedules.map(({ name }) => name);

function startScheduler(context: ChoreContext): Loop {
  const { sql, log, config } = context;
  const lookAhead = watchForPeaks(context);
  const names = scheduleNames(config);
  const pass = (): Promise<number> => runSchedules(sql, names, lookAhead);
  return startLoop({ name: "run the schedules", intervalMs: POLL_MS, log, pass });
}

function startUpkeep({ sql, log, config, settings }: ChoreContext): Loop {
  // After an outage no node has renewed its schedules, so each waits until the others have had time to.
  let inTouchSince: number | undefined;

  async function pass(): Promise<number> {
    const since = inTouchSince ?? performance.now();
    inTouchSince = undefined;
    await renewSchedules(sql, scheduleNames(config));
    await noteDroppedSchedules(sql);
    if (performance.now() - since > UNDECLARED_FOR_MS) await stopDroppedSchedules(sql);
    const retentionMs = settings().engine.retention.deliveries;
    const more = (await expireDeliveries(sql, retentionMs)) || (await forgetOldFiles(sql, retentionMs));
    inTouchSince = since;
    return more ? 0 : Math.min(UPKEEP_MS, retentionMs);
  }
  const name = "remove old deliveries and flag dropped schedules";
  return startLoop({ name, intervalMs: UPKEEP_MS, log, pass });
}

export const node: NodePart = {
  async publish(sql, { schedules, deliveries }) {
    await publishSchedules(sql, schedules);
    await publishBounds(sql, deliveries);
  },
  declares: (config) => ({ schedules: scheduleNames(config) }),
  chores: [
    { start: startScheduler, wakeOn: "schedules", unlessHeld: true },
    { start: startUpkeep, unlessHeld: true },
    { start: startOwnerNotes, unlessHeld: true },
  ],
};
