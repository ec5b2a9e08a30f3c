import { setTimeout as delay } from "node:timers/promises";
import type { Sql } from "../../../db/connection";
import { DURATION_HINT, parseDuration, type Duration } from "../../model/duration";
import type { LogLevel } from "../../model/jobs/evidence";
import type { JobContext } from "../../model/jobs/task";
import { abandonable, isThenable, type Abandonable } from "../../runtime/abandonable";
import type { JobOrder } from "../protocol/worker-protocol";
import { applicationName } from "../store";
import type { Connections } from "./connections";
import { Context, type RunningAttempt } from "./context";
import { Notes } from "./notes";
import type { Origin } from "./origin";
import { JobSql, type JobSqlOptions } from "./sql/job-sql";
import type { TypeOverrides } from "./sql/type-overrides";
import { slotFunction } from "./stacks/frames";
import type { TurnControl } from "./turn-control";

const LONGEST_TIMER_MS = 2 ** 31 - 1;
const LEFT_OPEN =
  "The handler left a query, a transaction or a reserved connection open on ctx.sql. It was ended, and what it had not committed was rolled back.";

/** What the attempts of one worker share. */
export interface AttemptParts extends Pick<JobSqlOptions, "standIn"> {
  connections: Connections;
  backend: string;
  isRetiring?: boolean;
}

/** A running attempt, and the `ctx` that its handler gets. Its parts are made on first use, as most jobs need few. */
export class Attempt implements TurnControl {
  readonly context: JobContext;
  readonly origin: Origin;
  /** Where the handler waits in `ctx.sleep`. Their stacks are read on request. */
  sleepSites: Error[] = [];
  aborted = false;
  conclude: TurnControl["conclude"];
  transactionInForce: TurnControl["transactionInForce"];
  remote: RunningAttempt["remote"];
  exactResult: RunningAttempt["exactResult"];
  /** Those that are running, by the number that their stacks bear. */
  steps: Map<number, { name: string; code: unknown }> | undefined;

  private stepsBegun = 0;
  private handler: Abandonable | undefined;
  private controller: AbortController | undefined;
  private notes: Notes | undefined;
  private client: JobSql | undefined;
  /** That one, and those that stand in for the clients of earlier jobs, by their parsers. */
  private clients: Map<TypeOverrides | undefined, JobSql> | undefined;
  private ended = false;

  constructor(
    readonly order: JobOrder,
    /** Which of the runner's named functions it runs under. */
    readonly slot: number,
    private readonly parts: AttemptParts,
  ) {
    const { seq, id: jobId, task, attempt } = order;
    this.origin = { seq, jobId, task, attempt, ended: false, lateFaults: 0, stopwatch: undefined };
    this.context = Context.of(this);
  }

  get signal(): AbortSignal {
    return (this.controller ??= new AbortController()).signal;
  }

  get sql(): Sql {
    return (this.client ??= this.clientWith(undefined)).sql;
  }

  get hasSql(): boolean {
    return this.clients !== undefined;
  }

  get abortable(): boolean {
    return this.controller !== undefined;
  }

  get querySite(): Error | undefined {
    return this.client?.site;
  }

  get mayHoldLocks(): boolean {
    return [...(this.clients?.values() ?? [])].some((client) => client.busy);
  }

  get isBusy(): boolean {
    return this.sleepSites.length > 0 || [...(this.clients?.values() ?? [])].some((client) => client.moving);
  }

  get isRetiring(): boolean {
    return this.parts.isRetiring === true;
  }

  /** What to await in place of what the handler has returned. */
  follow(returned: unknown): unknown {
    return isThenable(returned) ? (this.handler = abandonable(returned)).outcome : returned;
  }

  abandonHandler(): PromiseLike<unknown> | undefined {
    return this.handler?.abandon();
  }

  async asStep<T>(name: string, code: unknown, work: () => T | PromiseLike<T>): Promise<T> {
    const number = ++this.stepsBegun;
    (this.steps ??= new Map()).set(number, { name, code });
    try {
      return await slotFunction(this.slot, number)(work);
    } finally {
      this.steps.delete(number);
    }
  }

  clientWith(types: TypeOverrides | undefined): JobSql {
    const { id, rule, depth } = this.order;
    const { connections, backend, standIn } = this.parts;
    const pool = connections.forJobs(applicationName(backend, rule, depth));
    const client =
      this.clients?.get(types) ?? new JobSql(pool, id, { ended: this.origin.ended, types, standIn });
    (this.clients ??= new Map()).set(types, client);
    return client;
  }

  abort(reason: string): void {
    this.aborted = true;
    (this.controller ??= new AbortController()).abort(new DOMException(reason, "AbortError"));
  }

  async sleep(duration: Duration): Promise<void> {
    let left = parseDuration(duration);
    if (left === undefined) throw new TypeError(`ctx.sleep: ${DURATION_HINT}`);
    const site = new Error();
    this.sleepSites.push(site);
    try {
      do await delay(Math.min(left, LONGEST_TIMER_MS), undefined, { signal: this.signal });
      while ((left -= LONGEST_TIMER_MS) > 0);
    } finally {
      this.sleepSites = this.sleepSites.filter((other) => other !== site);
    }
  }

  log(level: LogLevel, values: unknown[]): void {
    if (!this.ended) (this.notes ??= new Notes(this.order.seq)).log(level, values);
  }

  progress(value: number | string, message?: string): void {
    const percent =
      typeof value === "number" && Number.isFinite(value) ? Math.min(100, Math.max(0, value)) : null;
    const text = typeof value === "number" ? message : value;
    if (!this.ended)
      (this.notes ??= new Notes(this.order.seq)).progress(percent, text === undefined ? null : String(text));
  }

  flush(): void {
    this.notes?.flush();
  }

  /** Ends what the handler has left open on `ctx.sql`. False if a query may still be running. */
  async endSql(): Promise<boolean> {
    const leftovers = await Promise.all([...(this.clients?.values() ?? [])].map((client) => client.end()));
    if (leftovers.some((each) => each !== "none")) this.log("warn", [LEFT_OPEN]);
    return !leftovers.includes("running");
  }

  end(): void {
    this.flush();
    this.ended = true;
  }
}
