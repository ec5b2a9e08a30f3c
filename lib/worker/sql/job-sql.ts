import type postgres from "postgres";
import type { Queryable, Sql } from "../../../db/connection";
import { adoptView } from "../../../db/session/open-pool";
import { currentOrigin, runAs } from "../origin";
import {
  effectsOfQuery,
  handlerOf,
  isPaced,
  reroute,
  whenOver,
  type Client,
  type Query,
} from "./driver-query";
import { OpenWork } from "./open-work";
import { bareBegin, jobEnded, notBehindPooler, sessionLost } from "./refusals";
import { bareOf, type Session } from "./session";
import { LISTEN, type Lasting } from "./session-effects";
import type { Need, SessionPool } from "./session-pool";
import { TypeOverrides } from "./type-overrides";

const UNAWAITED_MS = 1000;
const CANCEL_MS = 2000;

/** `ended`: the job had left something open. `running`: the server may still be at one of its queries. */
export type Leftovers = "none" | "ended" | "running";

/** One attempt's `ctx.sql`. It borrows connections that no other job is using, and works until the attempt ends. */
export class JobSql {
  readonly sql: Sql;
  /** Where the handler last made a query. Its stack is read on request. */
  site: Error | undefined;
  private readonly pool: SessionPool;
  private readonly jobId: string;
  private readonly work = new OpenWork();
  private readonly types: TypeOverrides;
  private listener: Promise<{ sql: Sql; giveBack(): void }> | undefined;
  private ended: boolean;

  constructor(pool: SessionPool, jobId: string, ended = false) {
    this.pool = pool;
    this.jobId = jobId;
    this.ended = ended;
    // The connections are the worker's, and the next job's too.
    const keepOpen = async (): Promise<void> => {};
    this.types = new TypeOverrides(pool.template.options);
    const sql = this.view(bareOf(pool.template), (query) => void this.run(query), {
      options: this.types.options,
      begin: (...values: unknown[]) => this.begin(values),
      reserve: () => this.reserve(),
      largeObject: (...values: [number?, number?]) => this.largeObject(values),
      listen: async (...values: Parameters<Sql["listen"]>) => (await this.listening()).listen(...values),
      subscribe: async (...values: Parameters<Sql["subscribe"]>) =>
        (await this.listening()).subscribe(...values),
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

  /** Ends whatever the job has left open, and gives its connections back clean. It never throws. */
  async end(): Promise<Leftovers> {
    await this.work.settle(UNAWAITED_MS);
    this.ended = true;
    const leftOpen = this.work.any;
    this.pool.dismiss(this, () => jobEnded(this.jobId));
    const stopped = !leftOpen || (await this.work.cancelQueries(CANCEL_MS));
    void this.listener?.then(({ sql, giveBack }) => sql.end({ timeout: 0 }).finally(giveBack));
    await this.pool.takeBack(this);
    return !stopped ? "running" : leftOpen ? "ended" : "none";
  }

  private view<T extends Client>(
    sql: T,
    route: (query: Query) => void,
    own: Record<PropertyKey, unknown>,
  ): T {
    return reroute(sql, route, own, () => (this.site = new Error()));
  }

  private async borrow(exclusive: boolean, lasting?: Lasting): Promise<[Session, () => void]> {
    const early = this.refusalOf(lasting);
    if (early) throw early;
    const need: Need = { owner: this, exclusive, lasting };
    const session = await this.pool.take(need);
    let kept = true;
    const giveBack = (): void => {
      if (kept) this.pool.release(session, need);
      kept = false;
    };
    const refusal = session.lost ? sessionLost() : this.refusalOf(undefined);
    if (refusal) {
      giveBack();
      throw refusal;
    }
    this.types.applyTo(session.sql, session.undo);
    return [session, giveBack];
  }

  private refusalOf(lasting: Lasting | undefined): Error | undefined {
    return this.ended
      ? jobEnded(this.jobId)
      : lasting && this.pool.pooled
        ? notBehindPooler(lasting)
        : undefined;
  }

  private send(query: Query, send: (query: Query) => void): void {
    // A prepared statement keeps the parsers that it first ran with.
    if (this.types.any) for (const each of query.parts ?? [query]) each.options.prepare = false;
    // It may open a connection, which outlives the job.
    runAs(undefined, () => send(query));
  }

  private async run(query: Query): Promise<void> {
    const { lasting, transaction } = effectsOfQuery(query);
    if (query.settled) return;
    this.work.follow(query);
    try {
      if (transaction === "open") throw bareBegin();
      const [session, giveBack] = await this.borrow(isPaced(query) || transaction !== undefined, lasting);
      if (query.settled) return giveBack();
      whenOver(query, (failed) => {
        if (failed && transaction) session.sql.unsafe("rollback").then(giveBack, giveBack);
        else giveBack();
      });
      this.send(query, session.send);
    } catch (error) {
      query.reject(error);
    }
  }

  /** A view of a transaction or a reserved connection. */
  private inside<T extends Client>(session: Session, sql: T, own: Record<PropertyKey, unknown>): T {
    const send = handlerOf(sql);
    const route = (query: Query): void => {
      const { lasting } = effectsOfQuery(query);
      const refusal = this.refusalOf(lasting);
      if (query.settled) return;
      if (refusal) return query.reject(refusal);
      session.pin(lasting);
      this.work.follow(query);
      this.send(query, send);
    };
    return this.view(sql, route, own);
  }

  /** Calls `begin` or `savepoint`, whose last argument is the handler's own function. */
  private enter(session: Session, method: unknown, values: unknown[]): unknown {
    const [body, origin] = [values.at(-1), currentOrigin()];
    const watched = async (tx: postgres.TransactionSql): Promise<unknown> => {
      const view = this.inside(session, tx, {
        savepoint: (...inner: unknown[]) => this.enter(session, tx.savepoint, inner),
        begin: (...inner: unknown[]) => this.enter(session, tx.begin, inner),
      });
      const made: unknown = runAs(origin, () => (body as (tx: Queryable) => unknown)(view));
      const result: unknown = await (Array.isArray(made) ? Promise.all(made) : made);
      // Some of its statements may have been refused, so it must not commit.
      if (this.ended) throw jobEnded(this.jobId);
      return result;
    };
    const given = typeof body === "function" ? [...values.slice(0, -1), watched] : values;
    return runAs(undefined, () => Reflect.apply(method as () => unknown, undefined, given));
  }

  private async begin(values: unknown[]): Promise<unknown> {
    this.site = new Error();
    const close = this.work.open("transactions");
    try {
      const [session, giveBack] = await this.borrow(true);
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
  private async hold<T>(take: (sql: Sql) => Promise<T>): Promise<[T, Session, () => void]> {
    this.site = new Error();
    const [session, giveBack] = await this.borrow(true);
    const close = this.work.open("held");
    const letGo = (): void => (giveBack(), close());
    try {
      return [await runAs(undefined, () => take(session.sql)), session, letGo];
    } catch (error) {
      letGo();
      throw error;
    }
  }

  private async reserve(): Promise<postgres.ReservedSql> {
    const [reserved, session, letGo] = await this.hold((sql) => sql.reserve());
    const release = (): void => (reserved.release(), letGo());
    return this.inside(session, reserved, {
      release,
      [Symbol.dispose]: release,
      [Symbol.asyncDispose]: async () => release(),
    });
  }

  private async largeObject(values: [number?, number?]): Promise<postgres.LargeObject> {
    const [object, , letGo] = await this.hold((sql) => sql.largeObject(...values));
    return { ...object, close: () => object.close().finally(letGo) };
  }

  /** The driver listens on a connection of its own, which here lasts as long as the job. */
  private async listening(): Promise<Sql> {
    const { permit, open } = this.pool.options;
    if (this.pool.pooled) throw notBehindPooler(LISTEN);
    if (!this.ended) this.listener ??= permit().then((giveBack) => ({ sql: open(() => {}), giveBack }));
    const listener = await this.listener;
    if (this.ended || !listener) throw jobEnded(this.jobId);
    return listener.sql;
  }
}
