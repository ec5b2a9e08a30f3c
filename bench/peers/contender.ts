import type { Sql } from "../../db/connection";

/** What the handlers do, and how many of them there are. */
export interface Work {
  /** Jobs are numbered, and job `n` belongs to task `n % tasks`. */
  tasks: number;
  queues: number;
  /** `instant` returns at once, `timed` notes how long ago it was enqueued, and `waits` sleeps. */
  handler: "instant" | "timed" | "waits";
  /** For Signalbox and DBOS: five steps come before the handler. */
  steps?: boolean;
  /** For Signalbox alone. */
  io?: boolean;
  /** For Signalbox alone: each task runs one job at a time for each value of the payload's `key`. */
  keyed?: boolean;
}

export interface Payload {
  n: number;
  /** On the monotonic clock that the host's processes share. */
  sentAt?: number;
  filler?: string;
  key?: number;
}

export interface NewJob {
  task: string;
  payload: Payload;
}

export interface Producer {
  add(job: NewJob): Promise<unknown>;
  addMany(jobs: NewJob[]): Promise<unknown>;
  close(): Promise<unknown>;
}

/** Processes that are up, with their code loaded, and that take no job until `go`. */
export interface Running {
  pids: number[];
  go(): Promise<unknown>;
  stop(): Promise<unknown>;
}

export interface Contender {
  name: string;
  /** Contenders of one library share its schema, and so the databases that are filled for them. */
  library: string;
  kind: "ours" | "tuned" | "defaults" | "ceiling";
  install(url: string, work: Work): Promise<void>;
  producer(url: string, connections: number): Promise<Producer>;
  /** Its handlers leave what they saw in the folder `records`. */
  consumers(url: string, work: Work, records: string): Promise<Running>;
  /** What runs beside its producers when nothing consumes. */
  onlookers?(url: string): Promise<Pick<Running, "stop">>;
  /** The table of its waiting jobs. */
  table: string;
  /** Whether any job lacks a stored outcome. It is asked 50 times a second, so it must cost next to nothing. */
  unfinished(sql: Sql): Promise<boolean>;
  /** How many of the `total` are stored as done. */
  done(sql: Sql, total: number): Promise<number>;
}

export const STEP_NAMES = ["one", "two", "three", "four", "five"];
export const WAIT_MS = 20;
export const WAITS_AT_ONCE = 200;

export function taskNames({ tasks }: Work): string[] {
  return Array.from({ length: tasks }, (_, index) => `task${index}`);
}

export async function countOf(sql: Sql, rows: string): Promise<number> {
  const [row] = await sql.unsafe<{ count: number }[]>(`select count(*)::integer from ${rows}`);
  return row?.count ?? NaN;
}

/** Looks from the end of the table that is drained last. */
export async function hasRows(sql: Sql, table: string): Promise<boolean> {
  return (await sql.unsafe(`select id from ${table} order by id desc limit 1`)).length > 0;
}
