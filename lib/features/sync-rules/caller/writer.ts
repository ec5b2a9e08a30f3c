import { randomUUID } from "node:crypto";
import { transaction, type Queryable, type Sql } from "../../../../db/connection";
import { isUnreachable } from "../../../../db/faults";
import { readJob } from "../../../engine/store";
import { formatDuration } from "../../../model/duration";
import { WriteError } from "../../../model/sync";
import { monotonic } from "../../../runtime/clock";
import { within } from "../../../runtime/deadline";
import type { Service } from "../../../runtime/service";
import type { Write, Written } from "../model/write";
import { withdrawWrites } from "../withdraw-writes";
import { payloadOf, requestWrite, type Requested } from "./request-write";
import type { WriteOutcome } from "./write-outcomes";
import { WriteWatch } from "./write-watch";

// How long the request itself may take, and how long a caller that gives up waits to hear that it has.
const REQUEST_MS = 20_000;
const WITHDRAW_MS = 2000;
const CALLER = "its caller";

interface WriteOptions {
  /** Aborted when the caller has gone. */
  signal?: AbortSignal;
  /** Runs in the transaction that queues the write. */
  record?(tx: Queryable, id: string): Promise<void>;
}

type RunOptions = WriteOptions & { signal: AbortSignal };

function unwrap(outcome: WriteOutcome): Written {
  if (outcome instanceof Error) throw outcome;
  return outcome;
}

/** The caller's side of writes with sync rules. No connection is held while one waits. */
export class Writer implements Service {
  private readonly sql: Sql;
  private readonly caller = randomUUID();
  private readonly watch: WriteWatch;
  private readonly underWay = new Map<Promise<unknown>, AbortController>();
  /** Each actor's latest request, so that writes that are started together are queued in that order. */
  private readonly lastRequests = new Map<string, Promise<unknown>>();

  constructor(sql: Sql, databaseUrl: string) {
    this.sql = sql;
    this.watch = new WriteWatch(sql, databaseUrl, this.caller);
  }

  /** Undefined if the table has no sync rule. Throws a `WriteError` unless the write is known to have committed. */
  write(write: Write, { signal, record }: WriteOptions = {}): Promise<Written | undefined> {
    const gone = new AbortController();
    const either = signal ? AbortSignal.any([gone.signal, signal]) : gone.signal;
    const running = this.run(write, { signal: either, record });
    this.underWay.set(running, gone);
    return running.finally(() => this.underWay.delete(running));
  }

  /** Gives the writes under way a moment to end, and then gives up on them. */
  async stop(graceMs = 0): Promise<void> {
    await within(graceMs, Promise.allSettled(this.underWay.keys()));
    for (const gone of this.underWay.values()) gone.abort();
    await within(WITHDRAW_MS, Promise.allSettled(this.underWay.keys()));
    await this.watch.stop();
  }

  private async run(write: Write, options: RunOptions): Promise<Written | undefined> {
    const startedAt = monotonic();
    const repliesBefore = this.watch.expect();
    const requested = await this.request(write, options, startedAt);
    if (!requested) return undefined;

    const { id, settings } = requested;
    const timeoutMs = write.timeout ?? settings.timeout;
    const queueMs = Math.min(settings.queueTimeout, timeoutMs);
    const outcome = this.watch.follow(requested, startedAt + queueMs, repliesBefore);
    const left = new Promise<undefined>((resolve) => {
      options.signal.addEventListener("abort", () => resolve(undefined));
      if (options.signal.aborted) resolve(undefined);
    });
    const until = (ms: number): Promise<WriteOutcome | undefined> =>
      within(Math.max(0, startedAt + ms - monotonic()), Promise.race([outcome, left]));

    try {
      const early = await until(queueMs);
      if (early) return unwrap(early);
      const withdrawing = this.withdraw(id, monotonic() - startedAt, options.signal.aborted);
      const refusal = await within(WITHDRAW_MS, withdrawing);
      if (refusal) throw refusal;
      const late = await until(timeoutMs);
      if (late) return unwrap(late);
      const waited = formatDuration(monotonic() - startedAt);
      const message = `The write has no outcome after ${waited}, and may still commit. Look up job ${id} before you repeat it.`;
      throw new WriteError("unknown", message, id);
    } finally {
      this.watch.forget(id);
    }
  }

  private async request(
    write: Write,
    { signal, record }: WriteOptions,
    startedAt: number,
  ): Promise<Requested | undefined> {
    const payload = payloadOf(write);
    const limitMs = Math.min(write.timeout ?? Infinity, REQUEST_MS);
    let late = false;
    const store = async (sql: Queryable): Promise<Requested | undefined> => {
      if (late || signal?.aborted)
        throw new WriteError("unavailable", "Its caller gave up. Nothing was written.");
      const leftMs = write.timeout && startedAt + write.timeout - monotonic();
      const requested = await requestWrite(sql, payload, this.caller, leftMs);
      if (requested) await record?.(sql, requested.id);
      return requested;
    };
    const sent = this.afterLastRequest(write.actor, () =>
      record ? transaction(this.sql, store) : store(this.sql),
    );
    const answered = sent.then((requested) => ({ requested }));
    const answer = await within(limitMs + WITHDRAW_MS, answered).catch((error: unknown) => {
      if (!isUnreachable(error) || neverSent(error)) throw error;
    });
    if (answer) return answer.requested;
    late = true;
    sent.then((requested) => requested && withdrawWrites(this.sql, [requested.id], CALLER)).catch(() => {});
    const message = "The database did not answer the request for the write, which may have got through.";
    throw new WriteError("unknown", message);
  }

  private afterLastRequest<T>(actor: string | undefined, send: () => Promise<T>): Promise<T> {
    if (actor === undefined) return send();
    const sent = this.lastRequests.get(actor)?.then(send) ?? send();
    const done: Promise<unknown> = within(
      REQUEST_MS,
      sent.catch(() => {}),
    ).then(() => this.lastRequests.get(actor) === done && this.lastRequests.delete(actor));
    this.lastRequests.set(actor, done);
    return sent;
  }

  /** The refusal, if the write was still queued. If the database is out of reach, its deadline bars it instead. */
  private async withdraw(id: string, waitedMs: number, gone: boolean): Promise<WriteError | undefined> {
    // Past the deadline it cannot start, so there is time to ask why. For a caller that has gone there is none.
    const job = gone ? null : await readJob(this.sql, id).catch(() => null);
    const why = job?.waitingFor ? ` ${job.waitingFor.message}.` : "";
    const cancelled = await withdrawWrites(this.sql, [id], CALLER).catch(() => []);
    if (cancelled.length === 0) return undefined;
    const message = `The write got no semaphore in ${formatDuration(waitedMs)}.${why} Nothing was written.`;
    return new WriteError("unavailable", message, id);
  }
}

/** No connection was made, so the request cannot have arrived. */
function neverSent(error: unknown): boolean {
  const { code, syscall } = error as { code?: unknown; syscall?: unknown };
  return (
    error instanceof AggregateError ||
    ["connect", "getaddrinfo"].includes(String(syscall)) ||
    ["CONNECT_TIMEOUT", "CONNECTION_ENDED", "53300", "57P03"].includes(String(code))
  );
}
