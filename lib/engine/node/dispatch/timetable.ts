interface Entry<Item> {
  at: number;
  item: Item;
}

/** Items by the time at which each is due, in a binary heap. */
export class Timetable<Item> {
  private readonly heap: Entry<Item>[] = [];

  get nextAt(): number {
    return this.timeAt(0);
  }

  add(at: number, item: Item): void {
    let place = this.heap.length;
    for (;;) {
      const above = this.heap[(place - 1) >> 1];
      if (!above || above.at <= at) break;
      this.heap[place] = above;
      place = (place - 1) >> 1;
    }
    this.heap[place] = { at, item };
  }

  /** Removes those that are due, and returns them, the earliest first. */
  takeDue(now: number): Item[] {
    const due: Item[] = [];
    for (let [first] = this.heap; first && first.at <= now; [first] = this.heap) {
      due.push(first.item);
      const last = this.heap.pop();
      if (last && last !== first) this.sink(last);
    }
    return due;
  }

  private sink(entry: Entry<Item>): void {
    let place = 0;
    for (;;) {
      const left = 2 * place + 1;
      const child = this.timeAt(left + 1) < this.timeAt(left) ? left + 1 : left;
      const below = this.heap[child];
      if (!below || below.at >= entry.at) break;
      this.heap[place] = below;
      place = child;
    }
    this.heap[place] = entry;
  }

  private timeAt(place: number): number {
    return this.heap[place]?.at ?? Infinity;
  }
}
