import { isDeepStrictEqual } from "node:util";
import type { Settings } from "../../../config/settings";
import { monotonic } from "../../../runtime/clock";
import { isAhead, laneId, limitId, limitsOf, perKeyRate, type LaneName, type SeenLane } from "../../store";
import type { Pool } from "../workers/pool";
import { Admission, REST_MS } from "./admission";
import { isConstrained, type Lane } from "./lane";
import { noteRoom, noteSighting } from "./lane-news";
import { RatedKeys } from "./rated-keys";
import { Rota } from "./rota";

/** The most lanes of a pool that one round considers. */
const FRONT_LANES = 128;
/** The most shut lanes that one round looks at, and that are looked at in each `REST_MS`. */
const PROBES = 32;
const LONGEST_REST_MS = 2000;
/** Keys whose windows open within this of each other share a round. */
const RATED_REST_MS = 10;

export interface Routing {
  settings(): Settings;
  /** The pool that runs a lane's jobs, if the node may start them now. */
  poolFor(lane: LaneName): Pool | undefined;
}

const ratedTasksOf = (settings: Settings): string[] =>
  [...settings.tasks.keys()].filter((task) => perKeyRate(settings, task));

/**
 * The lanes that have ready jobs, as a node knows them. Each is in its pool's rota, or shut by a limit, or in neither if
 * the node may not start its jobs. Nothing here but `reroute` reads them all.
 */
export class LaneView {
  readonly admission = new Admission();
  private readonly lanes = new Map<string, Lane>();
  private readonly rotas = new Map<Pool, Rota<Lane>>();
  /** Each with when it is worth another look. */
  private readonly shut = new Map<Lane, number>();
  /** Of the last round: the same for the first lane of each queue that a wider limit has shut. */
  private readonly shutQueues = new Map<Lane, number>();
  /** Those that a round under way has, each with what has been seen of it meanwhile. */
  private readonly lent = new Map<Lane, (() => void)[]>();
  private nextShutDue = Infinity;
  private readonly lastKeys = new Map<string, string>();
  private settings: Settings;
  /** Those with a rate limit for each key. */
  ratedTasks: string[];

  constructor(private readonly routing: Routing) {
    this.settings = routing.settings();
    this.ratedTasks = ratedTasksOf(this.settings);
  }

  get size(): number {
    return this.lanes.size;
  }

  /** Whether any job is thought to be free to start. */
  get hasOpenLanes(): boolean {
    return this.lent.size > 0 || [...this.rotas.values()].some((rota) => rota.next());
  }

  /** A lane that is not in view, of one job. */
  laneOf({ queue, task, head }: SeenLane): Lane {
    const id = laneId({ queue, task });
    const figures = { priority: head.priority, ready: 1, more: false, countedAt: monotonic() };
    return this.route({
      id,
      queue,
      task,
      head,
      cursor: undefined,
      ...figures,
      pool: undefined,
      limits: [],
      keys: undefined,
    });
  }

  /** `arrived` jobs are new since the last look. Otherwise these are only the heads of the lanes. */
  see(seen: readonly SeenLane[], { arrived }: { arrived: boolean }): void {
    for (const each of seen) {
      if (!this.settings.tasks.has(each.task) || !this.settings.queues.has(each.queue)) continue;
      this.whenBack(this.lanes.get(laneId(each)), () => this.seeOne(each, arrived));
    }
  }

  /** Some jobs have become ready unseen, and the heads of their lanes do not tell their keys. */
  missedArrivals(): void {
    for (const { keys } of this.lanes.values()) keys?.rated?.surveyAgain();
  }

  /** Asks again where each lane goes, and under which limits. */
  reroute(): void {
    const changed = this.settings !== this.routing.settings();
    this.settings = this.routing.settings();
    if (changed) {
      this.admission.forget();
      this.ratedTasks = ratedTasksOf(this.settings);
    }
    for (const lane of this.lanes.values()) {
      if (!changed && lane.pool === this.routing.poolFor(lane)) continue;
      this.whenBack(lane, () => {
        this.withdraw(lane);
        if (this.lanes.get(lane.id) === lane) this.file(this.route(lane));
      });
    }
  }

  /** Some of a lane's jobs have given up their places under its limits. */
  freed(name: LaneName, jobs: number, ratedKeys: readonly string[] = []): void {
    const known = this.lanes.get(laneId(name));
    this.admission.freed(known?.limits ?? this.limitsOf(name), jobs);
    // A task's limit and keys hold in every queue.
    const queues = this.shut.size > 0 ? this.settings.queues.keys() : [name.queue];
    for (const queue of queues) {
      const lane = this.lanes.get(laneId({ queue, task: name.task }));
      if (lane) this.whenBack(lane, () => this.reopen(lane, jobs, ratedKeys));
    }
  }

  /** The lanes that a pool should serve next. */
  front(pool: Pool): Lane[] {
    for (const lane of this.shutQueues.keys())
      if (lane.pool === pool || !lane.pool) this.shutQueues.delete(lane);
    const isOpen = (lane: Lane): boolean => {
      const until = this.admission.fullUntil(lane.limits.filter(({ kind }) => kind !== "task"));
      if (until !== undefined) this.shutQueues.set(lane, until);
      return until === undefined;
    };
    // None may pass a more urgent lane that is out with another round.
    const worst = Math.min(
      ...[...this.lent.keys()].flatMap((lane) => (lane.pool === pool ? lane.priority : [])),
    );
    return (this.rotas.get(pool)?.front(FRONT_LANES, isOpen) ?? []).filter((lane) => {
      if (lane.priority > worst) return false;
      if (this.admission.room(lane) > 0) return true;
      // Another lane of its task has filled their limit.
      this.withdraw(lane);
      this.file(lane);
      return false;
    });
  }

  /** The shut lanes that are worth another look now, and when the next will be. */
  dueProbes(): { lanes: Lane[]; nextAt: number } {
    const now = monotonic();
    const lanes = [...this.shutQueues].flatMap(([lane, at]) => (at <= now ? lane : []));
    if (this.nextShutDue <= now) {
      this.nextShutDue = Infinity;
      for (const [lane, at] of this.shut) {
        if (at <= now && lanes.length < PROBES) lanes.push(lane);
        else this.nextShutDue = Math.min(this.nextShutDue, at);
      }
    }
    return { lanes, nextAt: Math.min(this.nextShutDue, ...this.shutQueues.values()) };
  }

  /** Takes a lane out of view while a round asks for it. */
  lend(lane: Lane): void {
    this.withdraw(lane);
    this.shutQueues.delete(lane);
    this.lent.set(lane, []);
  }

  /** With `restMs` it steps aside for that long, whatever its room. One with no job `ready` leaves the view. */
  takeBack(lane: Lane, restMs?: number): void {
    const meanwhile = this.lent.get(lane) ?? [];
    this.lent.delete(lane);
    if (lane.ready > 0) this.file(lane, restMs);
    else if (this.lanes.delete(lane.id) && lane.keys) this.lastKeys.set(lane.id, lane.keys.after);
    for (const catchUp of meanwhile) catchUp();
  }

  /** Acts now, or once the round that has the lane is over. */
  private whenBack(lane: Lane | undefined, act: () => void): void {
    const meanwhile = lane && this.lent.get(lane);
    if (meanwhile) meanwhile.push(act);
    else act();
  }

  private seeOne(seen: SeenLane, arrived: boolean): void {
    const known = this.lanes.get(laneId(seen));
    if (known && !arrived && !isAhead(seen.head, known.head)) return;
    const lane = known ?? Object.assign(this.laneOf(seen), { ready: 0 });
    const moves =
      !known || this.shut.has(lane) || seen.head.priority < lane.priority || lane.keys?.rated !== undefined;
    if (known && moves) this.withdraw(lane);
    noteSighting(lane, seen, arrived);
    this.lanes.set(lane.id, lane);
    if (moves) this.file(lane);
  }

  private reopen(lane: Lane, jobs: number, ratedKeys: readonly string[]): void {
    if (lane.keys?.rated) {
      if (lane.keys.limit === null && lane.limits.length === 0) return;
      this.withdraw(lane);
      for (const key of lane.keys.limit === null ? [] : ratedKeys) lane.keys.rated.wake(key);
      noteRoom(lane);
      if (this.lanes.get(lane.id) === lane) this.file(lane);
      return;
    }
    if (lane.keys) lane.keys.open = Math.min(lane.keys.open + jobs, lane.more ? Infinity : lane.ready);
    if (this.shut.delete(lane)) this.file(lane);
  }

  private withdraw(lane: Lane): void {
    if (!this.shut.delete(lane) && lane.pool) this.rotas.get(lane.pool)?.remove(lane);
  }

  private file(lane: Lane, restMs?: number): void {
    const { pool, keys, limits } = lane;
    if (!pool) return;
    const now = monotonic();
    const fullUntil =
      keys?.open === 0
        ? Math.max(now + RATED_REST_MS, Math.min(now + REST_MS, keys.rated?.nextAt ?? Infinity))
        : this.admission.fullUntil(limits.filter(({ kind }) => kind === "task"));
    // The more lanes are shut, the less often each is looked at. A job of this node's that ends opens its own at once.
    const crowdMs = Math.min(LONGEST_REST_MS, Math.floor(this.shut.size / PROBES) * REST_MS);
    const until = restMs === undefined ? fullUntil && fullUntil + crowdMs : now + restMs;
    if (until !== undefined) {
      this.shut.set(lane, until);
      this.nextShutDue = Math.min(this.nextShutDue, until);
      return;
    }
    const rota = this.rotas.get(pool) ?? new Rota<Lane>(pool.roundRobin);
    this.rotas.set(pool, rota);
    rota.add(lane);
  }

  private limitsOf(lane: LaneName): Lane["limits"] {
    return limitsOf(this.settings, lane).map((limit) => ({ ...limit, id: limitId(limit) }));
  }

  private route(lane: Lane): Lane {
    const { concurrencyKey, concurrency = null } = this.settings.tasks.get(lane.task) ?? {};
    const after = lane.keys?.after ?? this.lastKeys.get(lane.id) ?? "";
    const rate = perKeyRate(this.settings, lane.task);
    const known = lane.keys?.rated;
    const rated = known && isDeepStrictEqual(known.rate, rate) ? known : rate && new RatedKeys(rate);
    lane.pool = this.routing.poolFor(lane);
    lane.limits = this.limitsOf(lane);
    lane.keys =
      concurrencyKey === undefined
        ? undefined
        : { limit: concurrency, open: 1, more: true, after, missedAt: -Infinity, rated };
    if (isConstrained(lane)) lane.countedAt = -Infinity;
    return lane;
  }
}
