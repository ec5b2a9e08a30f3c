import { connect, patienceFor } from "../../../db/connection";
import { monotonic } from "../../runtime/clock";
import { startLoop, type Loop } from "../../runtime/loop";
import type { Service } from "../../runtime/service";
import {
  dropExpiredHistory,
  endAbandoned,
  makePartitions,
  pruneCallbacks,
  pruneKeys,
  pruneRateUses,
  pruneStackRequests,
  readLeases,
  refreshStatistics,
  rescueNode,
  routeJobs,
  selectJobs,
  timeOutCallbacks,
  vacuumJobs,
} from "../store";
import { followCommands } from "./commands";
import { startPromotion } from "./dispatch/promotion";
import { startRekeying } from "./dispatch/rekey";
import { followSettings } from "./follow-settings";
import { LeaseWatch } from "./lease/lease-watch";
import type { NodeContext } from "./node-context";
import type { Chore } from "./node-part";
import { followStatus } from "./status";
import { startPatrol } from "./workers/patrol";
import { showRunning } from "./workers/show-running";

const DAY_MS = 86_400_000;
// A node that has run fewer jobs since it last looked does not ask whether a vacuum is due.
const VACUUM_CHECK_JOBS = 5000;

function startCallbackTimeouts({ sql, log }: NodeContext): Loop {
  const pass = async (): Promise<number> =>
    Math.min(Math.ceil((await timeOutCallbacks(sql)) ?? Infinity), 1000);
  return startLoop({ name: "time callbacks out", intervalMs: 1000, log, pass });
}

function startRescue({ sql, log, node, controls, activity, lease }: NodeContext): Loop {
  const watch = new LeaseWatch();
  async function pass(): Promise<number> {
    const sentAt = monotonic();
    const leases = await readLeases(sql, node.id, controls.settings.engine.lease);
    const { ended, nextInMs } = watch.observe(leases, sentAt, monotonic());
    for (const other of ended) {
      const rescue = lease.mayRescue ? await rescueNode(sql, other) : undefined;
      if (!rescue) continue;
      log.warn(`Node ${rescue.node} is lost. Jobs rescued from it: ${rescue.jobIds.length}`, {
        lostNode: rescue.node,
        jobIds: rescue.jobIds.slice(0, 100),
      });
      activity.emit("rescued", rescue);
      activity.emit("jobsReady");
    }
    return Math.min(Math.ceil(nextInMs), 1000);
  }
  return startLoop({ name: "rescue the jobs of lost nodes", intervalMs: 1000, log, pass });
}

/** For jobs whose transaction was still open when their task was published. */
function startRouting({ sql, log }: NodeContext): Loop {
  return startLoop({ name: "route jobs of new tasks", intervalMs: 10_000, log, pass: () => routeJobs(sql) });
}

/** On the reserved connection, since the others may all be waiting for those locks. */
function startEndingAbandoned({ reserved, log, controls }: NodeContext): Loop {
  return startLoop({
    name: "end abandoned transactions",
    intervalMs: 1000,
    log,
    pass: () => endAbandoned(reserved, patienceFor(controls.settings.engine.lease)),
  });
}

function startStatistics({ sql, log }: NodeContext): Loop {
  return startLoop({
    name: "keep the planner's statistics fresh",
    intervalMs: 5000,
    log,
    pass: () => refreshStatistics(sql),
  });
}

/** Dropping a partition waits for its readers, however long, and a vacuum may be slow, so these chores have a connection of their own. */
function startHousekeeping({ databaseUrl, log, clock, features, controls, ledger }: NodeContext): Service {
  const sql = connect(databaseUrl, { name: "housekeeping", max: 1 });
  async function pass(): Promise<number | void> {
    const { retention } = controls.settings.engine;
    await makePartitions(sql, [clock.at() + DAY_MS]);
    await pruneStackRequests(sql);
    await sql`
      delete from signalbox.node n
      where state = 'lost' and lease_until < now() - interval '1 hour'
        and not exists (${selectJobs(sql, { state: "live", nodeId: sql`n.id` })})`;
    await pruneRateUses(sql);
    if ((await pruneKeys(sql)) || (await pruneCallbacks(sql))) return 0;
    await dropExpiredHistory(sql, retention);
    for (const feature of features) await feature.removeExpired?.(sql, retention);
  }
  const loop = startLoop({ name: "remove what is past retention", intervalMs: 60_000, log, pass });

  let [jobsSeen, kept] = [0, 0];
  async function vacuum(): Promise<void> {
    if (ledger.totalJobs - jobsSeen < VACUUM_CHECK_JOBS) return;
    jobsSeen = ledger.totalJobs;
    kept = await vacuumJobs(sql, kept);
  }
  const vacuums = startLoop({ name: "vacuum the job table", intervalMs: 5000, log, pass: vacuum });
  return {
    stop: async () => void (await Promise.all([loop.stop(), vacuums.stop(), sql.end({ timeout: 0 })])),
  };
}

/** The engine's own, besides dispatch and the lease. */
export const chores: Chore<NodeContext>[] = [
  { start: startPromotion, wakeOn: "scheduled" },
  { start: followCommands, wakeOn: "commands" },
  { start: followSettings, wakeOn: "settings" },
  { start: startPatrol },
  { start: showRunning },
  { start: followStatus },
  { start: startRescue },
  { start: startEndingAbandoned },
  { start: startRouting },
  { start: startStatistics },
  { start: startRekeying },
  { start: startCallbackTimeouts, unlessHeld: true },
  { start: startHousekeeping, unlessHeld: true },
];
