/** What the producers and the operator were told. A request that got no clear answer is in none of these. */
export interface Told {
  /** By mark. The id is unknown for the job of a rule. */
  committed: Map<string, { task: string; id?: string }>;
  /** The marks of transactions that were rolled back. */
  rolledBack: Set<string>;
  /** The JSON of the payloads that `echo` was given, by mark. */
  echoes: Map<string, string>;
  /** Writes through a sync rule, by mark: whether it was written. */
  writes: Map<string, boolean>;
  /** The marks of events that were said to be stored. */
  events: Set<string>;
  /** When each kill was confirmed, by job id, on the monotonic clock. */
  kills: Map<string, number>;
  /** The jobs whose kill was asked for, whatever the answer. */
  killsAsked: Set<string>;
  /** The rising limits that an operator set on a queue. */
  limits: number[];
  /** The names of the subscriptions, and the span in which they were certainly active. */
  subscriptions: { names: string[]; from: number; to: number };
  /** How many waiting jobs a console showed, and those that it gave no reason for. */
  waiting: { seen: number; unexplained: string[] };
}

export function nothingTold(): Told {
  return {
    committed: new Map(),
    rolledBack: new Set(),
    echoes: new Map(),
    writes: new Map(),
    events: new Set(),
    kills: new Map(),
    killsAsked: new Set(),
    limits: [],
    subscriptions: { names: [], from: 0, to: 0 },
    waiting: { seen: 0, unexplained: [] },
  };
}
