import type postgres from "postgres";
import type { Queryable, Sql } from "../../../../db/connection";
import { adoptView } from "../../../../db/session/open-pool";
import { within } from "../../../runtime/deadline";
import { currentOrigin, runAs } from "../origin";
import {
  cancellable,
  effectsOfQuery,
  handlerOf,
  isPaced,
  reroute,
  whenOver,
  type Client,
  type Query,
} from "./driver-query";
import { JobSettings } from "./job-settings";
import { Listener } from "./listener";
import { OpenWork } from "./open-work";
import { bareBegin, cancelled, jobEnded, notBehindPooler, sessionLost } from "./refusals";
import { bareOf, type Session } from "./session";
import type { Effects } from "./session-effects";
import type { Need, SessionPool } from "./session-pool";
import { timeBoundary, timeConnection, timeQuery } from "./time-sql";
import { TypeOverrides } from "./type-overrides";

const UNAWAITED_MS = 1000;
const CANCEL_MS = 2000;

/** `ended`: the job had left something open. `running`: the server may still be at one of its queries. */
export type Leftovers = "none" | "ended" | "running";

export interface JobSqlOptions {
  ended?: boolean;
  types?: TypeOverrides;
  /** A client with these parsers that belongs to the running job whose code is calling, if there is one. */
  standIn?(types: TypeOverrides): JobSql | undefined;
}

/** One attempt's `ctx.sql`. It borrows connections that no other job is using, until the attempt ends. */
export class JobSql {
  readonly sql: Sql;
  /** Where the handler last made a query. Its stack is read on request. */
  site: Error | undefined;
  private readonly pool: SessionPool;
  private readonly jobId: string;
  private readonly work = new OpenWork();
  private readonly types: TypeOverrides;
  private standIn: JobSqlOptions["standIn"];
  private settings: JobSettings | undefined;
  private listener: Listener | undefined;
  private ended: boolean;

  constructor(pool: SessionPool, jobId: string, { ended = false, types, standIn }: JobSqlOptions = {}) {
    this.pool = pool;
    this.jobId = jobId;
    this.ended = ended;
    this.standIn = standIn;
    this.types = types ?? new TypeOverrides(pool.template.options);
    // The connections are the worker's, and the next job's too.
    const keepOpen = async (): Promise<void> => {};
    const sql = this.view(bareOf(pool.template), (query) => void this.acting.run(query), {
      options: this.types.options,
      begin: (...values: unknown[]) => this.acting.lease((need, job) => job.begin(need, values)),
      reserve: () => this.acting.lease((need, job) => job.reserve(need)),
      largeObject: (...values: [number?, number?]) => this.acting.largeObject(values),
      listen: async (...values: Parameters<Sql["listen"]>) =>
        (await this.acting.listening()).listen(...values),
      subscribe: async (...values: Parameters<Sql["subscribe"]>) =>
        (await this.acting.listening()).subscribe(...values),
      end: keepOpen,
      close: keepOpen,
      [Symbol.asyncDispose]: keepOpen,
    });
    this.sql = adoptView(pool.template, sql, (work) => {
      const { site } = this;
      const made = work();
      this.site = site;
      return made;
    });
  }

  /** Whether it may still hold locks. */
  get busy(): boolean {
    return this.work.any;
  }

  /** Whether a query or a transaction is under way. */
  get moving(): boolean {
    return this.work.moving;
  }

  /** Ends whatever the job has left open, and gives its connections back clean. It never throws. */
  async end(): Promise<Leftovers> {
    await this.work.settle(UNAWAITED_MS);
    this.ended = true;
    const leftOpen = this.work.any;
    this.pool.dismiss(
      ({ owner }) => owner === this,
      () => jobEnded(this.jobId),
    );
    const stopped = !leftOpen || (await this.work.cancelQueries(CANCEL_MS));
    this.listener?.end();
    if (this.settings?.reading) await within(CANCEL_MS, this.settings.reading);
    await this.pool.takeBack(this);
    return !stopped ? "running" : leftOpen ? "ended" : "none";
  }

  /** A module may keep its first job's client, such as in a Drizzle instance, for the jobs that follow. */
  private get acting(): JobSql {
    return (this.ended && this.standIn?.(this.types)) || this;
  }

  private view<T extends Client>(
    sql: T,
    route: (query: Query) => void,
    own: Record<PropertyKey, unknown>,
  ): T {
    return reroute(sql, route, own, () => (this.site = new Error()));
  }

  private async borrow(need: Need): Promise<[Session, () => void]> {
    if (this.settings?.reading) await this.settings.reading;
    this.check(need.effects);
    const [taken, endWait] = [this.pool.take(need), timeConnection()];
    const session = await (endWait ? taken.finally(endWait) : taken);
    let kept = true;
    const giveBack = (): void => {
      if (!kept) return;
      kept = false;
      const read = need.exclusive ? this.settings?.readFrom(session) : undefined;
      if (read) void read.then(() => this.pool.release(session, need));
      else this.pool.release(session, need);
    };
    try {
      if (session.lost) throw sessionLost();
      if (this.settings?.reading) await this.settings.applyTo(session);
      this.check({});
      if (need.withdrawn) throw cancelled();
    } catch (error) {
      giveBack();
      throw error;
    }
    this.types.applyTo(session.sql, session.undo);
    return [session, giveBack];
  }

  private check({ lasting }: Effects): void {
    if (this.ended) throw jobEnded(this.jobId);
    if (lasting && this.pool.pooled) throw notBehindPooler(lasting);
  }

  private send(session: Session, query: Query, effects: Effects, send: (query: Query) => void): void {
    session.mark(effects);
    // Later jobs would not find the state that this one's queries count on.
    if (effects.lasting && effects.spends) this.standIn = undefined;
    if (effects.sets && !this.pool.pooled) (this.settings ??= new JobSettings()).note(session, query);
    // A prepared statement keeps the parsers that it first ran with.
    if (this.types.any) for (const each of query.parts ?? [query]) each.options.prepare = false;
    timeQuery(query);
    // It may open a connection, which outlives the job.
    runAs(undefined, () => send(query));
  }

  private async run(query: Query): Promise<void> {
    const effects = effectsOfQuery(query);
    const { transaction, sets } = effects;
    if (query.settled) return;
    this.work.follow(query);
    try {
      if (transaction === "open") throw bareBegin();
      const exclusive = Boolean(isPaced(query) || transaction || sets);
      const [session, giveBack] = await this.borrow({ owner: this, exclusive, effects });
      if (query.settled) return giveBack();
      whenOver(query, (failed) => {
        if (failed && transaction) session.sql.unsafe("rollback").then(giveBack, giveBack);
        else giveBack();
      });
      // Only that client can cancel it from here on.
      query.handler = session.send;
      this.send(session, query, effects, session.send);
    } catch (error) {
      query.reject(error);
    }
  }

  /** A view of a transaction or a reserved connection. */
  private inside<T extends Client>(session: Session, sql: T, own: Record<PropertyKey, unknown>): T {
    const send = handlerOf(sql);
    const route = (query: Query): void => {
      const effects = effectsOfQuery(query);
      if (query.settled) return;
      this.work.follow(query);
      try {
        this.check(effects);
        // `drizzle(tx)` replaces parsers after the connection was lent.
        if (this.types.any) this.types.applyTo(session.sql, session.undo);
        this.send(session, query, effects, send);
      } catch (error) {
        query.reject(error);
      }
    };
    return this.view(sql, route, { options: this.types.options, ...own });
  }

  /** Calls `begin` or `savepoint`, whose last argument is the handler's own function. */
  private enter(session: Session, method: unknown, values: unknown[]): unknown {
    const [body, origin] = [values.at(-1), currentOrigin()];
    // A savepoint may also be the tag of a template.
    if (Array.isArray(values[0]))
      return this.enter(session, method, [(tx: () => unknown) => Reflect.apply(tx, undefined, values)]);
    let endWait = timeBoundary(origin?.stopwatch, "begin");
    const watched = async (tx: postgres.TransactionSql): Promise<unknown> => {
      endWait?.();
      const view = this.inside(session, tx, {
        savepoint: (...inner: unknown[]) => this.enter(session, tx.savepoint, inner),
        begin: (...inner: unknown[]) => this.enter(session, tx.begin, inner),
      });
      const made: unknown = runAs(origin, () => (body as (tx: Queryable) => unknown)(view));
      const result: unknown = await (Array.isArray(made) ? Promise.all(made) : made);
      // Some of its statements may have been refused, so it must not commit.
      if (this.ended) throw jobEnded(this.jobId);
      endWait = timeBoundary(origin?.stopwatch, "commit");
      return result;
    };
    const given = typeof body === "function" ? [...values.slice(0, -1), watched] : values;
    const entered: unknown = runAs(undefined, () => Reflect.apply(method as () => unknown, undefined, given));
    // In a chain, since the line that awaits a query is found only through promises that have one taker each.
    return endWait && entered instanceof Promise ? entered.finally(() => endWait?.()) : entered;
  }

  /** Starts what has a connection to itself. */
  private lease<T>(start: (need: Need, job: JobSql) => Promise<T>): Promise<T> {
    this.site = new Error();
    const need: Need = { owner: this, exclusive: true, effects: {} };
    return cancellable(start(need, this), () => this.pool.withdraw(need));
  }

  private async begin(need: Need, values: unknown[]): Promise<unknown> {
    const close = this.work.open("transactions");
    try {
      const [session, giveBack] = await this.borrow(need);
      try {
        return await this.enter(session, session.sql.begin, values);
      } finally {
        giveBack();
      }
    } finally {
      close();
    }
  }

  /** Takes something that has a connection to itself until the function that comes with it is called. */
  private async hold<T>(need: Need, take: (sql: Sql) => Promise<T>): Promise<[T, Session, () => void]> {
    const [session, giveBack] = await this.borrow(need);
    const close = this.work.open("held");
    const letGo = (): void => (giveBack(), close());
    try {
      return [await runAs(undefined, () => take(session.sql)), session, letGo];
    } catch (error) {
      letGo();
      throw error;
    }
  }

  private async reserve(need: Need): Promise<postgres.ReservedSql> {
    const [reserved, session, letGo] = await this.hold(need, (sql) => sql.reserve());
    const release = (): void => (reserved.release(), letGo());
    return this.inside(session, reserved, {
      release,
      [Symbol.dispose]: release,
      [Symbol.asyncDispose]: async () => release(),
    });
  }

  private async largeObject(values: [number?, number?]): Promise<postgres.LargeObject> {
    const [object, , letGo] = await this.lease((need) =>
      this.hold(need, (sql) => sql.largeObject(...values)),
    );
    return { ...object, close: () => object.close().finally(letGo) };
  }

  private async listening(): Promise<Sql> {
    this.check({});
    const sql = await (this.listener ??= new Listener(this.pool)).sql;
    this.check({});
    return sql;
  }
}
