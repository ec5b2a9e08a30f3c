export interface ClaimedJob {
  id: string;
  claim: string;
  task: string;
  queue: string;
  priority: number;
  /** Milliseconds since 1970. */
  runAt: number;
  attempts: number;
  failures: number;
  /** In place of its task's. */
  retries?: number | null;
  losses: number;
  name: string | null;
  rule: string | null;
  depth: number | null;
  deliveryId: string | null;
  trace: string | null;
  /** Whether another job may be waiting behind it. */
  keyed: boolean;
  /** The fan-out of a work item. */
  itemOf: string | null;
  /**
   * Its payload's JSON lies between two offsets of these bytes, which hold its neighbours' too, with commas between. A
   * node only passes them on, and drops them once a worker has them.
   */
  payloads: Buffer;
  payloadFrom: number;
  payloadTo: number;
  /** JSON text. */
  resumed: string | null;
  /** The batch that it was claimed in, until it is known to have left it, and its place there. */
  batch?: string;
  place?: number;
  /** Set by the node: the job holds a place under a limit, and a start under a rate limit. */
  limited?: boolean;
  rated?: boolean;
  /** Its concurrency key, if that has a rate limit of its own. */
  ratedKey?: string;
  /** Set by the node, once this attempt has come to a step. */
  hasSteps?: boolean;
}

/** Most jobs have nothing rare about them. */
type Rare = Pick<ClaimedJob, keyof typeof USUAL>;

const USUAL = {
  attempts: 0,
  failures: 0,
  retries: null,
  losses: 0,
  keyed: false,
  name: null,
  rule: null,
  depth: null,
  deliveryId: null,
  itemOf: null,
  resumed: null,
  trace: null,
};

type Batch = Pick<ClaimedJob, "id" | "priority" | "rule" | "name" | "depth"> & {
  traces: (string | null)[] | null;
};

type Taken = Pick<ClaimedJob, "queue" | "task"> &
  ({ batch: Batch } | { batch?: undefined; priorities: number[]; rare: Record<string, Rare> | null });

/** A row of `take_jobs`, unparsed. Its lists are in the same order. `ids` and `dueUs` are the literals of arrays. */
export type TakenRow = [taken: Buffer, ids: Buffer, dueUs: Buffer, payloads: Buffer];

const [SEPARATOR, COMMA, LINE_BREAK, SPACE] = [0x1e, 0x2c, 0x0a, 0x20];

const listIn = (literal: Buffer): string => literal.toString("latin1", 1, literal.length - 1);

export function readTakenJobs([head, ids, due, payloads]: TakenRow, claim: string): ClaimedJob[] {
  const taken = JSON.parse(head.toString()) as Taken;
  const { queue, task, batch } = taken;
  const dueUs = JSON.parse(`[${listIn(due)}]`) as number[];
  const usual: Rare = batch ? { ...USUAL, rule: batch.rule, name: batch.name, depth: batch.depth } : USUAL;
  // In JSON a line break is white space, and a worker is sent its jobs in lines.
  for (let at = payloads.indexOf(LINE_BREAK); at >= 0; at = payloads.indexOf(LINE_BREAK, at))
    payloads[at] = SPACE;
  let payloadTo = -1;
  return listIn(ids)
    .split(",")
    .map((id, at): ClaimedJob => {
      const payloadFrom = payloadTo + 1;
      payloadTo = payloads.indexOf(SEPARATOR, payloadFrom);
      if (payloadTo < 0) payloadTo = payloads.length;
      else payloads[payloadTo] = COMMA;
      const rare = (!taken.batch && taken.rare?.[id]) || usual;
      // Written out, since every job then has one shape, and a spread takes several times as long.
      // prettier-ignore
      return {
      id, claim, task, queue, priority: taken.batch ? taken.batch.priority : (taken.priorities[at] as number),
      runAt: (dueUs[at] as number) / 1000, payloads, payloadFrom, payloadTo, attempts: rare.attempts, failures: rare.failures,
      retries: rare.retries, losses: rare.losses, keyed: rare.keyed,
      name: rare.name, rule: rare.rule, depth: rare.depth, deliveryId: rare.deliveryId,
      itemOf: rare.itemOf, resumed: rare.resumed, trace: batch?.traces?.[at] ?? rare.trace, batch: batch?.id, place: at + 1,
      limited: false, rated: false,
    };
    });
}
