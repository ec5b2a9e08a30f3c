import type { LaneHead, LaneName } from "../../store";

interface InRota extends LaneName {
  id: string;
  priority: number;
  head: Pick<LaneHead, "dueUs">;
}

/** Who was served when, so that queues take turns, and within a queue its lanes. */
export class RoundRobin {
  private readonly last = new Map<string, number>();
  private count = 0;

  serve({ queue, id }: InRota): void {
    this.count += 1;
    this.last.set(queue, this.count).set(id, this.count);
  }

  /** The most urgent comes first, and of equals the one that was served longest ago. */
  readonly compare = (a: InRota, b: InRota): number =>
    a.priority - b.priority ||
    (a.queue === b.queue ? 0 : this.turnOf(a.queue) - this.turnOf(b.queue)) ||
    this.turnOf(a.id) - this.turnOf(b.id) ||
    a.head.dueUs - b.head.dueUs;

  private turnOf(name: string): number {
    return this.last.get(name) ?? 0;
  }
}

/**
 * Lanes in the order of their turns, so that finding the next few costs the same however many wait. Take a lane out
 * while its priority or its turn changes.
 */
export class Rota<Lane extends InRota> {
  private readonly queues = new Map<string, Lane[]>();

  constructor(private readonly turns: RoundRobin) {}

  add(lane: Lane): void {
    const lanes = this.queues.get(lane.queue) ?? [];
    this.queues.set(lane.queue, lanes);
    let [from, to] = [0, lanes.length];
    while (from < to) {
      const middle = (from + to) >> 1;
      if (this.turns.compare(lanes[middle] as Lane, lane) <= 0) from = middle + 1;
      else to = middle;
    }
    lanes.splice(from, 0, lane);
  }

  remove(lane: Lane): void {
    const lanes = this.queues.get(lane.queue) ?? [];
    const at = lanes.indexOf(lane);
    if (at >= 0) lanes.splice(at, 1);
    if (lanes.length === 0) this.queues.delete(lane.queue);
  }

  next(): Lane | undefined {
    let best: Lane | undefined;
    for (const [first] of this.queues.values())
      if (first && (!best || this.turns.compare(first, best) < 0)) best = first;
    return best;
  }

  /**
   * The lanes that would be served first, if each were served once, the most urgent first. `isOpen` is asked of each
   * queue's first lane, for the whole queue.
   */
  front(count: number, isOpen: (lane: Lane) => boolean): Lane[] {
    const queues = [...this.queues.values()]
      .filter(([first]) => isOpen(first as Lane))
      .sort(([a], [b]) => this.turns.compare(a as Lane, b as Lane))
      .slice(0, count)
      .map((lanes) => ({ lanes, taken: 0 }));
    const front: Lane[] = [];
    while (front.length < count) {
      const priority = Math.min(...queues.map(({ lanes, taken }) => lanes[taken]?.priority ?? Infinity));
      if (priority === Infinity) break;
      for (const queue of queues)
        if (queue.lanes[queue.taken]?.priority === priority) front.push(queue.lanes[queue.taken++] as Lane);
    }
    return front.slice(0, count);
  }
}
