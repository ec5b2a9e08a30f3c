import { analystOf } from "../../../db/scope";
import { TRAFFIC_ACTIONS } from "../audit/traffic";
import type { Call, Route } from "../route";
import { MAX_AGE_HEADER, RESOURCES, type Resource } from "./model";

/** Browsers refetch within 200 ms of each other. This also bounds the staleness of those that poll. */
const KEEP_MS = 500;
const MAX_ENTRIES = 500;

/** All that a handler may touch and still answer everyone alike. */
const IMPERSONAL = new Set<PropertyKey>(["params", "query", "body", "sql", "context", "features", "signal"]);

/** One call of a handler, which several requests may wait for. */
class Read {
  readonly startedAt = performance.now();
  readonly abandon = new AbortController();
  readonly reply: Promise<unknown>;
  done = false;
  /** Its handler has looked at who asked, so the reply is theirs alone. */
  personal = false;
  waiters = 0;

  constructor(
    readonly resource: Resource,
    route: Route,
    call: Call,
  ) {
    const get = (target: Call, name: PropertyKey): unknown => {
      this.personal ||= !IMPERSONAL.has(name);
      return Reflect.get(target, name);
    };
    const watched = new Proxy({ ...call, signal: this.abandon.signal }, { get });
    this.reply = Promise.resolve().then(() => route.handle(watched));
  }
}

/**
 * Lets browsers that ask the same thing at the same time share one read. It works after the check of the asker's role
 * and before redaction, so each request passes both. Only a request that states a greatest age takes part.
 */
export class SharedReads {
  private readonly reads = new Map<string, Read>();

  /** Calls the route's handler, or joins a call that is recent enough. */
  async handle(route: Route, call: Call): Promise<unknown> {
    if (route.method !== "GET") {
      try {
        return await route.handle(call);
      } finally {
        // The feed reports an application's traffic, which would otherwise leave nothing to share.
        if (!TRAFFIC_ACTIONS.includes(route.audit)) this.reads.clear();
      }
    }
    // Its handle is limited to the caller's own rows.
    if (analystOf(call.sql)) return route.handle(call);
    const maxAgeMs = Number(call.http?.request.headers[MAX_AGE_HEADER]);
    const resource = route.path.split("/")[1] as Resource;
    if (!(maxAgeMs > 0) || !RESOURCES.includes(resource) || call.signal.aborted) return route.handle(call);

    const key = JSON.stringify([route.path, call.params, call.query]);
    const known = this.reads.get(key);
    const ageMs = performance.now() - (known?.startedAt ?? 0);
    if (!known || known.personal || ageMs >= maxAgeMs || (known.done && ageMs >= KEEP_MS))
      return this.waitFor(key, this.keep(key, new Read(resource, route, call)), call.signal);

    const [outcome] = await Promise.allSettled([this.waitFor(key, known, call.signal)]);
    return known.personal || (outcome.status === "fulfilled" && outcome.value instanceof Response)
      ? route.handle(call)
      : known.reply;
  }

  /** Call it before browsers hear of a change. A read under way may have missed it, so it is not joined either. */
  forget(resources: readonly string[]): void {
    for (const [key, read] of this.reads) if (resources.includes(read.resource)) this.reads.delete(key);
  }

  private keep(key: string, read: Read): Read {
    read.reply.then(
      () => {
        read.done = true;
        setTimeout(() => this.drop(key, read), KEEP_MS).unref();
      },
      () => this.drop(key, read),
    );
    if (this.reads.size < MAX_ENTRIES) this.reads.set(key, read);
    return read;
  }

  /** A read is given up only when all who wait for it have left. */
  private waitFor(key: string, read: Read, signal: AbortSignal): Promise<unknown> {
    const leave = (): void => {
      if (--read.waiters > 0) return;
      this.drop(key, read);
      read.abandon.abort();
    };
    read.waiters += 1;
    signal.addEventListener("abort", leave);
    return read.reply.finally(() => signal.removeEventListener("abort", leave));
  }

  private drop(key: string, read: Read): void {
    if (this.reads.get(key) === read) this.reads.delete(key);
  }
}
