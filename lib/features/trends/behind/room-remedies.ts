import { ENGINE } from "../../../config/settings";
import { formatControl } from "../../../model/config/controls";
import { isBuiltInTask } from "../../../model/jobs/built-in";
import { sumOf } from "../../../model/lists";
import type { Tally } from "../../../model/tally";
import { PART } from "../../../model/time-parts";
import type { Offer, Pass } from "../../findings";
import type { WaitingLane } from "../../nodes";
import { addWorkers, raiseLimit, switchToIo } from "../../queues";
import { sharesOf } from "../time-spent";

/** A task that waits this much of its time only waits. */
export const ONLY_WAITS = 0.8;
const HIGHEST_RATE = 1_000_000;

/** The share of a task's time that these letters have. */
export function shareOf(tally: Tally, letters: readonly string[]): number {
  return sumOf([...sharesOf(tally)], ([key, share]) => (letters.includes(key.charAt(0)) ? share : 0));
}

/** Waiting for `ctx.sql` is left out, since the jobs of one process share a few connections. */
export const waitShareOf = (tally: Tally): number => shareOf(tally, [PART.http, PART.other]);

function raiseRateLimit({ settings }: Pass, kind: "task" | "queue", name: string, times: number): Offer[] {
  const from = settings[`${kind}s`].get(name)?.rateLimit;
  if (!from || (kind === "task" && isBuiltInTask(name))) return [];
  const rateLimit = { ...from, max: Math.min(HIGHEST_RATE, Math.ceil(from.max * times)) };
  return [
    {
      id: "raise-rate-limit",
      label: "Raise the rate limit",
      preview: `Raise the rate limit of ${kind} ${name} from ${formatControl(from)} to ${formatControl(rateLimit)}. Check first that whatever it calls allows that.`,
      steps: [{ do: "change", kind, name, patch: { rateLimit } }],
    },
  ];
}

const ADD_NODE: Offer = {
  id: "add-node",
  label: "Add a node",
  preview:
    "These jobs compute, so more workers help only while their hosts have idle cores. Start a node on another host.",
};

/** What would let `times` as many of a lane's jobs through. `tally` is of its latest attempts. */
export function roomRemedies(pass: Pass, lane: WaitingLane, tally: Tally, times: number): Offer[] {
  const { why, task, queue, pool = "" } = lane;
  switch (why.reason) {
    case "rate-limit":
      return why.cause?.kind === "queue"
        ? raiseRateLimit(pass, "queue", queue, times)
        : raiseRateLimit(pass, "task", task, times);
    case "queue-limit":
      return raiseLimit(pass, "queue", queue, times);
    case "global-limit":
      return raiseLimit(pass, "engine", ENGINE, times);
    case "key-limit":
    case "task-limit": {
      // A key with a limit of 1 keeps its order, which no click should end.
      const { concurrency, concurrencyKey } = pass.settings.tasks.get(task) ?? {};
      return concurrencyKey && concurrency === 1 ? [] : raiseLimit(pass, "task", task, times);
    }
    case "pool-full": {
      const workers = addWorkers(pass, pool, undefined, times);
      if (waitShareOf(tally) >= ONLY_WAITS) return [...switchToIo(pass, task, pool), ...workers];
      if (shareOf(tally, [PART.cpu, PART.blocked]) < 0.5) return workers;
      return shareOf(tally, [PART.blocked]) > 0.25 ? [ADD_NODE, ...workers] : [...workers, ADD_NODE];
    }
    default:
      return [];
  }
}
