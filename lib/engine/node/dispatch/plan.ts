import type { Lane } from "../../store";

export interface PlannedLane extends Lane {
  /** Jobs to a worker. */
  batch: number;
  /** A fixed prefetch fills one worker before the next. Otherwise jobs are spread over all that are free. */
  fixed: boolean;
  /** Whether its queue's prefetch is `auto`. */
  auto: boolean;
}

export interface Seat<Worker> {
  worker: Worker;
  /** Set on a busy worker that a fixed prefetch tops up. `priority` is that of its least urgent job. */
  topUp?: { queue: string; room: number; priority: number };
}

/** How many more jobs the limits let a lane have. Lanes share it: what one spends, another may lack. */
export interface Allowance {
  room(lane: Lane): number;
  spend(lane: Lane, count: number): void;
}

export const UNLIMITED: Allowance = { room: () => Infinity, spend() {} };

export function allowanceOf(jobs: number): Allowance {
  return { room: () => jobs, spend: (_lane, count) => void (jobs -= count) };
}

export interface Grant<Worker> {
  lane: PlannedLane;
  worker: Worker;
  count: number;
}

/** Who was served when, so that queues take turns, and within a queue its lanes. */
export class RoundRobin {
  private readonly last = new Map<string, number>();
  private count = 0;

  next<L extends Lane>(lanes: Iterable<L>): L | undefined {
    let best: L | undefined;
    for (const lane of lanes) if (!best || this.compare(lane, best) < 0) best = lane;
    return best;
  }

  serve(lane: Lane): void {
    this.count += 1;
    this.last.set(lane.queue, this.count).set(laneId(lane), this.count);
  }

  private compare(a: Lane, b: Lane): number {
    const at = (id: string): number => this.last.get(id) ?? 0;
    return (
      a.priority - b.priority ||
      at(a.queue) - at(b.queue) ||
      at(laneId(a)) - at(laneId(b)) ||
      b.waitedMs - a.waitedMs
    );
  }
}

/** Names hold no NUL, so this is unambiguous. */
export function laneId({ queue, task }: { queue: string; task: string }): string {
  return `${queue}\0${task}`;
}

export interface Plan<Worker> {
  grants: Grant<Worker>[];
  /** The priority of the most urgent job that found no seat, if one did not. */
  unseated: number | undefined;
}

/** Shares one pool's seats among its lanes: the most urgent first, and equals in turn. */
export function plan<Worker>(
  lanes: readonly PlannedLane[],
  seats: readonly Seat<Worker>[],
  roundRobin: RoundRobin,
  allowance: Allowance,
): Plan<Worker> {
  const free = seats.filter((seat) => !seat.topUp).reverse();
  const topUps = seats.flatMap(({ worker, topUp }) => (topUp ? [{ worker, ...topUp }] : []));
  const unserved = new Map(lanes.map((lane) => [lane, lane.ready]));
  const grants: Grant<Worker>[] = [];
  let unseated: number | undefined;

  function fill(lane: PlannedLane, most: number): Grant<Worker> | undefined {
    // A job is not put behind less urgent ones, nor handed out while a more urgent one waits.
    if (unseated !== undefined && unseated < lane.priority) return undefined;
    let seat = topUps.find((s) => s.queue === lane.queue && s.room > 0 && s.priority <= lane.priority);
    const worker = seat ? undefined : free.pop()?.worker;
    if (worker !== undefined)
      topUps.push((seat = { worker, queue: lane.queue, room: lane.batch, priority: lane.priority }));
    if (!seat) return undefined;
    const count = Math.min(seat.room, most);
    seat.room -= count;
    return { lane, worker: seat.worker, count };
  }

  function spread(lane: PlannedLane, room: number, ready: number): Grant<Worker> | undefined {
    // What a limit allows goes to as many workers as it can, or they would run it one after another.
    const count = Math.min(lane.batch, Math.ceil(room / Math.min(free.length, ready)));
    const seat = free.pop();
    return seat && { lane, worker: seat.worker, count };
  }

  for (let lane = roundRobin.next(unserved.keys()); lane; lane = roundRobin.next(unserved.keys())) {
    const [ready, room] = [unserved.get(lane) ?? 0, allowance.room(lane)];
    unserved.delete(lane);
    if (room <= 0) continue;
    const grant = lane.fixed ? fill(lane, Math.min(ready, room)) : spread(lane, room, ready);
    if (!grant) {
      unseated ??= lane.priority;
      continue;
    }
    const left = ready - (lane.fixed ? grant.count : 1);
    if (left > 0) unserved.set(lane, left);
    grants.push(grant);
    allowance.spend(lane, grant.count);
    roundRobin.serve(lane);
  }
  return { grants, unseated };
}

/** The least urgent job that a lane's batch may hold without passing a better job in another lane. */
export function worstPriority(lane: Lane, lanes: readonly Lane[]): number {
  const others = lanes
    .filter((other) => other !== lane)
    .map((other) => Math.max(other.priority, lane.priority));
  return Math.min(2 ** 31 - 1, ...others);
}

/** Deals one lane's claimed jobs to its grants. Jobs that must run alone take a worker each. */
export function deal<Worker, Job>(
  jobs: readonly Job[],
  grants: readonly Grant<Worker>[],
  alone: (job: Job) => boolean,
  isFree: (worker: Worker) => boolean,
): { hands: { worker: Worker; jobs: Job[] }[]; left: Job[] } {
  const hands = grants.map(({ worker, count }) => ({ worker, count, jobs: [] as Job[] }));
  const left: Job[] = [];
  for (const job of jobs.filter(alone)) {
    const hand = hands.find(({ worker, count }) => count > 0 && isFree(worker));
    if (hand) Object.assign(hand, { count: 0, jobs: [job] });
    else left.push(job);
  }
  const open = hands.filter((hand) => hand.count > 0);
  let next = 0;
  for (const job of jobs) {
    if (alone(job)) continue;
    const hand = open[next];
    (hand?.jobs ?? left).push(job);
    if (hand && hand.jobs.length >= hand.count) open.splice(next, 1);
    else if (!grants[0]?.lane.fixed) next += 1;
    if (next >= open.length) next = 0;
  }
  return { hands: hands.filter((hand) => hand.jobs.length > 0), left };
}
