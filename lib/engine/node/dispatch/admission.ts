import type { Queryable } from "../../../../db/connection";
import type { Settings } from "../../../config/settings";
import { monotonic } from "../../../runtime/clock";
import {
  limitId,
  limitsOf,
  lockLimits,
  readKeyedJobs,
  readUsage,
  roomUnder,
  takeRoundRobin,
  type KeyedJobs,
  type Lane,
  type Limit,
} from "../../store";
import { laneId, type Allowance } from "./plan";

// A lane that a limit has shut is not looked at again for this long, unless one of our own jobs ends. It is how soon
// a place freed on another node is noticed, and it keeps a held backlog from slowing the lanes that have no limit.
const REST_MS = 100;

/** What the limits allow in one claim. It holds only inside the transaction that read it. */
export interface Admitted extends Allowance {
  lanes: Lane[];
  limits: Limit[];
  /** For a lane with concurrency keys: which jobs make up its count. */
  pick(lane: Lane, count: number): string[] | undefined;
}

export function isConstrained(settings: Settings, lane: { queue: string; task: string }): boolean {
  return settings.tasks.get(lane.task)?.concurrencyKey !== undefined || limitsOf(settings, lane).length > 0;
}

/** Lets jobs in under the limits, and has concurrency keys take turns. */
export class Admission {
  private readonly restingUntil = new Map<string, number>();
  private readonly lastKeys = new Map<string, string>();
  private frees = 0;

  /** The milliseconds until a shut lane is worth another look, or 0. */
  restMs(lane: Lane): number {
    return Math.max(0, (this.restingUntil.get(laneId(lane)) ?? 0) - monotonic());
  }

  rest(lane: Lane, ms = REST_MS): void {
    this.restingUntil.set(laneId(lane), monotonic() + Math.min(ms, REST_MS));
  }

  freed(): void {
    this.frees += 1;
    this.restingUntil.clear();
  }

  /** `want` is the most jobs of a lane that the node has a use for. */
  async admit(
    tx: Queryable,
    settings: Settings,
    all: readonly Lane[],
    want: (lane: Lane) => number,
  ): Promise<Admitted> {
    const { frees } = this;
    await lockLimits(tx);
    const byLane = new Map(all.map((lane) => [laneId(lane), limitsOf(settings, lane)]));
    const limits = [...new Map([...byLane.values()].flat().map((limit) => [limitId(limit), limit])).values()];
    const usage = await readUsage(tx, limits);
    const keyed = new Map<string, { keys: KeyedJobs[]; room: number }>();
    const under = (lane: Lane): Limit[] => byLane.get(laneId(lane)) ?? [];
    const room = (lane: Lane): number =>
      Math.min(
        keyed.get(laneId(lane))?.room ?? Infinity,
        ...under(lane).map((limit) => roomUnder(limit, usage)),
      );

    const lanes: Lane[] = [];
    for (const lane of all) {
      const { concurrencyKey, concurrency = null } = settings.tasks.get(lane.task) ?? {};
      let { priority } = lane;
      if (concurrencyKey !== undefined && room(lane) > 0) {
        const after = this.lastKeys.get(laneId(lane)) ?? "";
        const keys = await readKeyedJobs(tx, lane, {
          limit: concurrency,
          after,
          want: Math.min(want(lane), room(lane)),
        });
        const [first] = keys;
        if (first?.ids.length === 0) this.lastKeys.set(laneId(lane), first.key);
        keyed.set(laneId(lane), { keys, room: keys.reduce((sum, key) => sum + key.ids.length, 0) });
        priority = first?.priority ?? priority;
      }
      if (room(lane) > 0) lanes.push({ ...lane, priority, ready: Math.min(lane.ready, room(lane)) });
      else if (frees === this.frees) {
        const full = under(lane).filter((limit) => roomUnder(limit, usage) <= 0);
        this.rest(
          lane,
          Math.max(
            ...full.map((limit) => usage.get(limitId(limit))?.freesInMs ?? REST_MS),
            full.length ? 1 : REST_MS,
          ),
        );
      }
    }

    return {
      lanes,
      limits,
      room,
      spend(lane, count): void {
        const own = keyed.get(laneId(lane));
        if (own) own.room -= count;
        for (const limit of under(lane))
          usage.set(limitId(limit), { used: limit.max - roomUnder(limit, usage) + count });
      },
      pick: (lane, count): string[] | undefined => {
        const own = keyed.get(laneId(lane));
        if (!own) return undefined;
        const { ids, last } = takeRoundRobin(own.keys, count);
        if (last !== undefined) this.lastKeys.set(laneId(lane), last);
        return ids;
      },
    };
  }
}
