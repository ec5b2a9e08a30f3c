import { format } from "node:util";
import { FakeSteps } from "../features/steps";
import { DURATION_HINT, parseDuration } from "../model/duration";
import { checkPayload } from "../model/jobs/check-payload";
import type { LogLevel } from "../model/jobs/evidence";
import type { TargetResult } from "../model/jobs/fan-out";
import { jobRequestSchema } from "../model/jobs/job-request";
import type { JobContext, TurnRequest } from "../model/jobs/task";
import { continuation } from "../model/jobs/turn";
import { toJsonText } from "../model/text/json-text";
import { validate } from "../model/validate";
import type { FakeOptions, Recorded } from "./fake-types";
import { fakeWorld } from "./fake-world";

/** As a worker would get it. */
export function throughJson(value: unknown, field: string): unknown {
  return JSON.parse(toJsonText(value, field, true));
}

/** `retries` are the task's. */
export function makeContext(
  options: FakeOptions,
  retries = 0,
): Recorded & { ctx: JobContext; fakeSteps: FakeSteps } {
  const { signal = new AbortController().signal, actor, delivery, resumed } = options;
  const seen: Recorded = {
    enqueued: [],
    logs: [],
    progress: [],
    events: [],
    sent: [],
    children: [],
    statements: [],
    sleeps: [],
    callbacks: [],
    turns: [],
  };
  const logAt =
    (level: LogLevel) =>
    (...values: unknown[]): void =>
      void seen.logs.push({ level, message: format(...values) });
  const ask = (request: TurnRequest): ReturnType<typeof continuation> => {
    seen.turns.push(request);
    return continuation(request);
  };

  const world = fakeWorld(options, seen);
  const fakeSteps = new FakeSteps({ ...world, task: options.job?.task ?? "task", retries, signal });

  const ctx: JobContext = {
    step: fakeSteps.api,
    send: world.send,
    signal,
    actor,
    delivery: delivery && {
      ...delivery,
      scheduledFor: delivery.scheduledFor ?? delivery.dueAt,
      timezone: delivery.timezone ?? "UTC",
    },
    resumed,
    job: { id: "1", attempt: 1, task: "task", queue: "default", rule: null, ...options.job },
    get sql() {
      if (options.sql) return options.sql;
      throw new Error("This handler uses ctx.sql. Pass a postgres.js client as the option `sql`.");
    },
    async sleep(duration) {
      const ms = parseDuration(duration);
      if (ms === undefined) throw new TypeError(`ctx.sleep: ${DURATION_HINT}`);
      signal.throwIfAborted();
      seen.sleeps.push(ms);
    },
    log: Object.assign(logAt("info"), {
      debug: logAt("debug"),
      info: logAt("info"),
      warn: logAt("warn"),
      error: logAt("error"),
    }),
    progress: (value, message) =>
      void seen.progress.push(
        typeof value === "number" ? { percent: value, ...(message && { message }) } : { message: value },
      ),
    track: (name, data) => void seen.events.push({ name, data }),
    async enqueue(task, given, { tx: _tx, ...rest } = {}) {
      const payload = throughJson(given === undefined ? {} : given, "payload");
      if (typeof task !== "string" && task.payload) await checkPayload(task.payload, payload);
      const job = { task: typeof task === "string" ? task : task.name, payload, ...rest };
      validate(jobRequestSchema, job);
      return String(seen.enqueued.push(job) + 1);
    },
    async callback() {
      const token = `callback-${seen.callbacks.length + 1}`;
      const callback = { token, url: `http://signalbox.invalid/api/v1/callbacks/${token}` };
      seen.callbacks.push(callback);
      return callback;
    },
    snooze: (duration) => ask({ call: "snooze", duration }),
    handOff: (task, payload) => ask({ call: "handOff", task, payload: payload === undefined ? {} : payload }),
    waitFor: (callback, waitOptions) => ask({ call: "waitFor", callback, options: waitOptions }),
    fanOut: (fanOutOptions) => ask({ call: "fanOut", options: fanOutOptions }),
    async *results<Target, Result>(_jobId: string, { state }: { state?: string } = {}) {
      const all = (options.results ?? []) as readonly TargetResult<Target, Result>[];
      yield* all.filter((result) => state === undefined || result.state === state);
    },
  };
  return { ctx, fakeSteps, ...seen };
}
