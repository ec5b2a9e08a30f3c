import type { Lane } from "./lane";
import { Rota, type RoundRobin } from "./rota";

/** A lane as one round sees it. `ready` is no more than its limits allow. */
export interface PlannedLane extends Omit<Lane, "pool"> {
  /** Whether more of its jobs may be free to start than that. */
  undercounted: boolean;
  waitedMs: number;
  /** Jobs to a worker. */
  batch: number;
  /** A fixed prefetch fills one worker before the next. Otherwise jobs are spread over all that are free. */
  fixed: boolean;
  /** Whether its queue's prefetch is `auto`. */
  auto: boolean;
  /** How long each job should take, if they are quick enough to share a worker's batch with those of other lanes. */
  expectedMs: number | undefined;
  /** Whether its jobs may also wait behind a batch that is about to end. */
  goesAhead: boolean;
}

export interface Seat<Worker> {
  worker: Worker;
  /** Set on a busy worker that a fixed prefetch tops up. `priority` is that of its least urgent job. */
  topUp?: { queue: string; room: number; priority: number };
  /** Set on a worker whose batch is about to end. */
  soon?: boolean;
}

/** How many more jobs the limits let a lane have. Lanes share it: what one spends, another may lack. */
export interface Allowance {
  room(lane: Pick<Lane, "id" | "limits" | "keys">): number;
  spend(lane: Omit<Lane, "pool">, count: number): void;
}

export interface Grant<Worker> {
  lane: PlannedLane;
  worker: Worker;
  count: number;
}

export interface Plan<Worker> {
  grants: Grant<Worker>[];
  /** The priority of the most urgent job that found no seat, if one did not. */
  unseated: number | undefined;
}

/** Less of a batch than this is not worth another lane's turn. */
const LEAST_SHARE = 0.1;
/** Lanes share a batch in turns of at least this many. Jobs that were enqueued together then leave their pages together. */
const LEAST_TURN = 100;

/**
 * Lanes whose jobs were enqueued among each other's share the table's pages. With equal turns the rare ones would run
 * ahead, and each of their jobs would cost the database a page. So a commoner lane takes a longer turn, up to a batch.
 */
function turnSizes(lanes: readonly PlannedLane[]): (lane: PlannedLane) => number {
  const sparsest = Math.min(...lanes.map(({ density, more }) => (more && density) || 1));
  return ({ batch, density = sparsest }) =>
    Math.round(Math.max(LEAST_TURN, batch / lanes.length) * Math.max(1, density / sparsest));
}

/** Shares one pool's seats among its lanes: the most urgent first, and equals in turn. */
export function plan<Worker>(
  lanes: readonly PlannedLane[],
  seats: readonly Seat<Worker>[],
  roundRobin: RoundRobin,
  allowance: Allowance,
): Plan<Worker> {
  const free = seats.filter((seat) => !seat.topUp && !seat.soon).reverse();
  const topUps = seats.flatMap(({ worker, topUp }) => (topUp ? [{ worker, ...topUp }] : []));
  /** Workers with room for a share of a batch, behind other jobs. */
  const spare: { worker: Worker; share: number; soon: boolean }[] = seats.flatMap(({ worker, soon }) =>
    soon ? [{ worker, share: 1, soon }] : [],
  );
  const granted = new Map<PlannedLane, { seats: number; jobs: number }>();
  const grants: Grant<Worker>[] = [];
  let unseated: number | undefined;
  /** The priority of a lane that has been given all that it is known to have. This round's claim counts it. */
  let uncounted = Infinity;

  function fill(lane: PlannedLane, most: number): Grant<Worker> | undefined {
    let seat = topUps.find((s) => s.queue === lane.queue && s.room > 0 && s.priority <= lane.priority);
    const worker = seat ? undefined : free.pop()?.worker;
    if (worker !== undefined)
      topUps.push((seat = { worker, queue: lane.queue, room: lane.batch, priority: lane.priority }));
    if (!seat) return undefined;
    const count = Math.min(seat.room, most);
    seat.room -= count;
    return { lane, worker: seat.worker, count };
  }

  function spread(lane: PlannedLane, most: number, unseatedJobs: number): Grant<Worker> | undefined {
    // The jobs go to as many workers as they can, or one would run them one after another. But where other lanes wait
    // for those workers, a lane's turn takes all that it can.
    const workers = Math.min(Math.ceil(free.length / lanes.length), unseatedJobs);
    const seat = free.pop();
    if (!seat) return undefined;
    const count = Math.min(lane.batch, Math.ceil(most / workers));
    const share = 1 - count / lane.batch;
    if (lane.expectedMs !== undefined && share >= LEAST_SHARE)
      spare.push({ worker: seat.worker, share, soon: false });
    return { lane, worker: seat.worker, count };
  }

  function append(lane: PlannedLane, most: number): Grant<Worker> | undefined {
    if (lane.expectedMs === undefined) return undefined;
    const at = spare.findIndex(({ share, soon }) => share * lane.batch >= 1 && (lane.goesAhead || !soon));
    const [seat] = at < 0 ? [] : spare.splice(at, 1);
    if (!seat) return undefined;
    const count = Math.min(most, Math.floor(seat.share * lane.batch));
    seat.share -= count / lane.batch;
    if (seat.share >= LEAST_SHARE) spare.push(seat);
    return { lane, worker: seat.worker, count };
  }

  const turnOf = turnSizes(lanes);
  const rota = new Rota<PlannedLane>(roundRobin);
  for (const lane of lanes) rota.add(lane);
  for (let lane = rota.next(); lane; lane = rota.next()) {
    rota.remove(lane);
    // A job is not handed out while a more urgent one waits, or may.
    if (uncounted < lane.priority) break;
    if (unseated !== undefined && (unseated < lane.priority || topUps.length + spare.length === 0)) break;
    const had = granted.get(lane) ?? { seats: 0, jobs: 0 };
    const most = Math.min(allowance.room(lane), lane.more && !lane.fixed ? Infinity : lane.ready - had.jobs);
    const turn = Math.min(most, turnOf(lane));
    if (most <= 0 || had.seats >= lane.ready) {
      if (lane.undercounted && allowance.room({ ...lane, keys: undefined }) > 0) uncounted = lane.priority;
      continue;
    }
    const grant = lane.fixed
      ? fill(lane, most)
      : (spread(lane, turn, lane.ready - had.seats) ?? append(lane, turn));
    if (!grant) {
      unseated ??= lane.priority;
      continue;
    }
    grants.push(grant);
    granted.set(lane, { seats: had.seats + 1, jobs: had.jobs + grant.count });
    allowance.spend(lane, grant.count);
    roundRobin.serve(lane);
    rota.add(lane);
  }
  return { grants, unseated };
}
