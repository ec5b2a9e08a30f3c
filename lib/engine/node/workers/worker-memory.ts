/** Of the room between a new worker's size and its limit. */
const INHERITED_SHARE = 0.1;

/** What a node knows of a worker's memory between jobs. Sizes are resident MiB. */
export class WorkerMemory {
  freshMb = 0;
  restingMb = 0;

  constructor(readonly limitMb: number) {}

  /** Whether earlier jobs have left enough behind to matter to the next. */
  get inherited(): boolean {
    return this.restingMb - this.freshMb > Math.max(8, INHERITED_SHARE * (this.limitMb - this.freshMb));
  }
}
