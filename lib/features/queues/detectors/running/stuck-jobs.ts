import { SEND_TASK } from "../../../../model/config/config";
import { groupBy, type Some } from "../../../../model/group-by";
import type { Pass } from "../../../findings";
import type { Holder } from "../../../findings/model/api";
import { readLockHolders } from "./locks";
import { runningJobs, type RunningJob } from "./running-jobs";
import { sampleStacks, type StackSample } from "./stacks";
import { readUsual, type UsualDuration } from "./usual-duration";

const TIMES_USUAL = 3;
/** With fewer runs than this, history can only lengthen `stuckAfter`. */
const ENOUGH_RUNS = 20;
const MOST_GROUPS = 20;

/** The stuck jobs of one rule or task. */
export interface StuckGroup {
  cause: string;
  /** The longest first. */
  jobs: Some<RunningJob>;
  usual: UsualDuration | undefined;
  limitMs: number;
  stacks: StackSample | undefined;
  /** The session whose lock they wait for. */
  holder: Holder | undefined;
  /** Stuck jobs of others that wait for these, or for the same session. They get no finding of their own. */
  behind: RunningJob[];
}

type Group = Pick<StuckGroup, "cause" | "jobs" | "usual" | "limitMs">;

async function findGroups(pass: Pass): Promise<Group[]> {
  const { stuckAfter } = pass.settings.engine;
  const { stuckAtLeast, closeAfter } = pass.thresholds;
  // When stuck jobs are killed or time out and the next ones hang too, their finding stays open.
  const relapseMs = Math.min(closeAfter / 2, stuckAfter, stuckAtLeast);
  // A send to a silent host ends at its own timeout and is retried. To kill it would end the delivery.
  const running = (await pass.once(runningJobs)).filter(({ task }) => task !== SEND_TASK);
  const suspects = running.filter(
    ({ cause, quietMs }) => quietMs >= (pass.openAs(cause) ? relapseMs : Math.min(stuckAfter, stuckAtLeast)),
  );
  const usualFor = await readUsual(pass, suspects);
  function limitOf(job: RunningJob, floorMs?: number): number {
    const { ms = 0, runs = 0 } = usualFor(job) ?? {};
    return Math.max(TIMES_USUAL * ms, floorMs ?? (runs >= ENOUGH_RUNS ? stuckAtLeast : stuckAfter));
  }

  return groupBy(suspects, ({ cause }) => cause).flatMap((group) => {
    const { cause } = group[0];
    const past = (floorMs?: number): RunningJob[] =>
      group.filter((job) => job.quietMs >= limitOf(job, floorMs));
    const overdue = past();
    const [first, ...rest] = overdue.length === 0 && wasStuck(pass, cause) ? past(relapseMs) : overdue;
    return first ? { cause, jobs: [first, ...rest], usual: usualFor(first), limitMs: limitOf(first) } : [];
  });
}

/** A pool can be starved, and its finding open, by jobs that were never stuck. */
function wasStuck(pass: Pass, cause: string): boolean {
  return pass.openAs(cause) !== undefined && (pass.recall<string[]>("stuck") ?? []).includes(cause);
}

export async function stuckGroups(pass: Pass): Promise<StuckGroup[]> {
  const groups = (await findGroups(pass)).slice(0, MOST_GROUPS);
  const earlier = (pass.recall<string[]>("stuck") ?? []).filter((cause) => pass.openAs(cause));
  pass.remember("stuck", [...new Set([...earlier, ...groups.map(({ cause }) => cause)])]);
  const [stacks, holders] = await Promise.all([sampleStacks(pass, groups), readLockHolders(pass, groups)]);

  const all = groups
    .map((group): StuckGroup => ({
      ...group,
      stacks: stacks.get(group.cause),
      holder: holders.get(group.cause),
      behind: [],
    }))
    .sort((a, b) => Number(!pass.openAs(a.cause)) - Number(!pass.openAs(b.cause)));
  const rootOf = ({ holder }: StuckGroup): StuckGroup | undefined =>
    holder &&
    (all.find(({ jobs }) => jobs.some(({ id }) => id === holder.jobId)) ??
      all.find((other) => other.holder?.pid === holder.pid));
  return all.filter((group) => {
    const root = rootOf(group);
    // Two that wait for each other both stay.
    if (!root || root === group || (rootOf(root) ?? root) !== root) return true;
    root.behind.push(...group.jobs);
    return false;
  });
}
