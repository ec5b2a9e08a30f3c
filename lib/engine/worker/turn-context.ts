import { atReadCommitted, type Sql } from "../../../db/connection";
import type { ReadResults, TargetResult } from "../../model/fan-out";
import type { JobContext } from "../../model/task";
import { continuation, type Continuation, type Resumed, type TurnRequest } from "../../model/turn";
import { createCallback } from "../store";

type Turns = Pick<
  JobContext,
  "snooze" | "handOff" | "callback" | "waitFor" | "resumed" | "fanOut" | "results"
>;

/** The members of `ctx` with which a handler ends its turn, or reads how a wait has ended. */
export abstract class TurnContext implements Turns {
  abstract readonly job: JobContext["job"];
  abstract readonly sql: Sql;
  readonly resumed: Resumed | undefined;
  #asked: TurnRequest["call"] | undefined;
  #callbacks = 0;

  /** `resumed` is JSON text. */
  constructor(resumed: string | undefined) {
    this.resumed = resumed === undefined ? undefined : (JSON.parse(resumed) as Resumed);
  }

  /** The way of ending its turn that the handler has last called, whether or not it returned that. */
  static askedOf(ctx: object): string | undefined {
    return #asked in ctx ? ctx.#asked : undefined;
  }

  get snooze(): JobContext["snooze"] {
    return (duration) => this.#ask({ call: "snooze", duration });
  }

  get handOff(): JobContext["handOff"] {
    return (task, payload) =>
      this.#ask({ call: "handOff", task, payload: payload === undefined ? {} : payload });
  }

  get callback(): JobContext["callback"] {
    return () => {
      const position = this.#callbacks++;
      return atReadCommitted(this.sql, (sql) => createCallback(sql, this.job.id, position));
    };
  }

  get waitFor(): JobContext["waitFor"] {
    return (callback, options) => this.#ask({ call: "waitFor", callback, options });
  }

  get fanOut(): JobContext["fanOut"] {
    return (options) => this.#ask({ call: "fanOut", options });
  }

  get results(): ReadResults {
    const { sql } = this;
    return async function* <Target, Result>(
      jobId: string,
      options?: object,
    ): AsyncGenerator<TargetResult<Target, Result>> {
      // Most workers never read results, and need not load Drizzle.
      const { readResults } = await import("../../features/fan-out/read-results");
      yield* readResults<Target, Result>((work) => work(sql), jobId, options);
    };
  }

  #ask(request: TurnRequest): Continuation {
    this.#asked = request.call;
    return continuation(request);
  }
}
