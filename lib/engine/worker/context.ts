import { atReadCommitted, type Sql } from "../../../db/connection";
import type { LogLevel } from "../../model/jobs/evidence";
import type { Continuation, JobContext, Logger, Resumed, TurnRequest } from "../../model/jobs/task";
import { continuation } from "../../model/jobs/turn";
import type { JobOrder } from "../protocol/worker-protocol";
import { createCallback } from "../store";
import { enqueueTask } from "./enqueue-on-demand";
import type { TurnControl } from "./turn-control";
import type { WorkerPart } from "./worker-part";

export interface RunningAttempt
  extends TurnControl, Pick<JobContext, "signal" | "sql" | "sleep" | "progress"> {
  follow(returned: unknown): unknown;
  order: JobOrder;
  /** Set while the job waits for another host in place of a handler. A stack then names that, and no line. */
  remote: { host: string; note: string } | undefined;
  /** If the job ends with `value`, this JSON is stored for it, with every digit of its numbers. */
  exactResult: { value: unknown; text: string } | undefined;
  log(level: LogLevel, values: unknown[]): void;
}

/** A handler's `ctx`. Every member works when taken off by destructuring. */
export class Context implements Partial<JobContext> {
  readonly resumed: Resumed | undefined;
  readonly job: JobContext["job"];
  readonly #attempt: RunningAttempt;
  #asked: TurnRequest["call"] | undefined;
  #callbacks = 0;

  private constructor(attempt: RunningAttempt) {
    const { id, task, queue, rule, resumed } = attempt.order;
    this.resumed = resumed === undefined ? undefined : (JSON.parse(resumed) as Resumed);
    this.job = { id, attempt: attempt.order.attempt, task, queue, rule };
    this.#attempt = attempt;
  }

  /** The members that the class lacks are the features', which a worker adds before its first job. */
  static of(attempt: RunningAttempt): JobContext {
    return new Context(attempt) as Context & JobContext;
  }

  /** They go on the prototype, so a job that uses none pays nothing. */
  static addMembers(members: WorkerPart["context"] = {}): void {
    for (const [name, make] of Object.entries(members)) {
      Object.defineProperty(Context.prototype, name, {
        get(this: Context & JobContext) {
          return make(this, this.#attempt.order);
        },
      });
    }
  }

  static attemptOf(ctx: object): RunningAttempt {
    return (ctx as Context).#attempt;
  }

  /** What a handler returns to end its turn. */
  static ask(ctx: object, request: TurnRequest): Continuation {
    if (#asked in ctx) ctx.#asked = request.call;
    return continuation(request);
  }

  /** The way of ending its turn that the handler has last called, whether or not it returned that. */
  static askedOf(ctx: object): string | undefined {
    return #asked in ctx ? ctx.#asked : undefined;
  }

  get signal(): AbortSignal {
    return this.#attempt.signal;
  }

  get sql(): Sql {
    return this.#attempt.sql;
  }

  get sleep(): JobContext["sleep"] {
    return (duration) => this.#attempt.sleep(duration);
  }

  get progress(): JobContext["progress"] {
    return (value, message) => this.#attempt.progress(value, message);
  }

  get enqueue(): JobContext["enqueue"] {
    return (task, payload, options) =>
      enqueueTask(this.#attempt.transactionInForce?.() ?? this.sql, task, payload, options);
  }

  get log(): Logger {
    const at =
      (level: LogLevel) =>
      (...values: unknown[]): void =>
        this.#attempt.log(level, values);
    return Object.assign(at("info"), {
      debug: at("debug"),
      info: at("info"),
      warn: at("warn"),
      error: at("error"),
    });
  }

  get snooze(): JobContext["snooze"] {
    return (duration) => Context.ask(this, { call: "snooze", duration });
  }

  get handOff(): JobContext["handOff"] {
    return (task, payload) =>
      Context.ask(this, { call: "handOff", task, payload: payload === undefined ? {} : payload });
  }

  get callback(): JobContext["callback"] {
    return () => {
      const position = this.#callbacks++;
      return atReadCommitted(this.sql, (sql) => createCallback(sql, this.job.id, position));
    };
  }

  get waitFor(): JobContext["waitFor"] {
    return (callback, options) => Context.ask(this, { call: "waitFor", callback, options });
  }
}
