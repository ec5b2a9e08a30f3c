import postgres from "postgres";
import * as z from "zod";
import type { Sql } from "../../db/connection";
import { driverError, errorCode, isUnreachable, unwritableError } from "../../db/faults";
import { provideDriver } from "../../db/session/driver";
import { connectUnprobed } from "../../db/session/probe";
import {
  awaitStop,
  enqueueTask,
  enqueueTasks,
  readJob,
  registerOwners,
  stopJobs,
  waitForResult,
  type TaskRequest,
} from "../engine/store";
import { clientEvents } from "../features/events";
import { readResults } from "../features/fan-out";
import { jobOwners } from "../features/owners";
import { sendMessage } from "../features/steps";
import { loadSaving } from "../features/subscriptions";
import { loadClientWriter, type ClientWriter } from "../features/sync-rules";
import type { WriteInput, Written } from "../features/sync-rules/model/write";
import { findDatabaseUrl } from "../local-db/find-url";
import { oneOf } from "../model/api/common";
import type { Duration } from "../model/duration";
import { isSignalboxError, messageOf, SignalboxError } from "../model/errors";
import type { Job } from "../model/jobs/job";
import { JobFailedError } from "../model/jobs/job-failed-error";
import type { CallerTransaction, EnqueueOptions } from "../model/jobs/task";
import type { TaskToEnqueue } from "../model/jobs/task-to-enqueue";
import { durationMs, idSchema, nameSchema, strictObject, validate } from "../model/validate";
import { within } from "../runtime/deadline";
import type { LocalInput } from "../server/call-locally";
import type { OpenRoutes } from "./operator/open-routes";
import { isMissingFromSchema, misfitError, readMisfit, UNKNOWN_MISFIT, type Misfit } from "./schema-fit";
import type { Client, ClientOptions, TaskList } from "./types";

const CLOSE_MS = 5000;
/** Nodes look at the schema's version as often. */
const FIT_FRESH_MS = 3000;

const operatorSchema = strictObject({
  actor: z
    .string({ error: "expected the name of whoever is acting, for the audit log" })
    .trim()
    .pipe(nameSchema),
  role: oneOf(["operator", "viewer"]).default("operator"),
});

/** Rewords the faults that a user can mend. Others pass unchanged, such as a serialization failure in their `tx`. */
function explain(error: unknown, inCallersTransaction = false): never {
  if (isSignalboxError(error) || error instanceof JobFailedError) throw error;
  const cause = driverError(error);
  if (isMissingFromSchema(error)) throw misfitError(UNKNOWN_MISFIT, cause);
  // The caller may have begun it as read-only.
  const unwritable =
    inCallersTransaction && errorCode(error) === "25006" ? undefined : unwritableError(error);
  if (unwritable) throw unwritable;
  if (!isUnreachable(error)) throw cause;
  throw new SignalboxError("unavailable", `Cannot reach the database: ${messageOf(cause)}`, { cause });
}

/**
 * Enqueues and follows jobs. It runs no workers, and connects on first use. Give it `typeof config` to have task
 * names and payloads checked.
 */
export function createClient<Config extends TaskList = TaskList>(
  options: ClientOptions = {},
): Client<Config> {
  provideDriver(postgres);
  // A cancel may end any feature's job.
  registerOwners(jobOwners);
  let pool: Sql | undefined;
  let url: string | undefined;
  let fitting: Promise<void> | undefined;
  let probe: (() => Promise<string>) | undefined;
  let writer: Promise<ClientWriter> | undefined;
  let routes: Promise<OpenRoutes> | undefined;
  let fittedAt = -Infinity;
  const underWay = new Set<Promise<unknown>>();
  const events = clientEvents(openPool);

  function openPool(): Sql {
    url ??= options.databaseUrl || findDatabaseUrl();
    if (url === undefined) {
      throw new SignalboxError(
        "invalid",
        'No database: pass databaseUrl, set DATABASE_URL, or run "signalbox start" here.',
      );
    }
    if (pool) return pool;
    ({ sql: pool, probe } = connectUnprobed(url.trim(), { name: "client", max: options.connections ?? 4 }));
    return pool;
  }

  async function fit(detect: () => Promise<string>): Promise<void> {
    url = await detect();
    probe = undefined;
  }

  async function withPool<T>(work: (sql: Sql) => Promise<T>): Promise<T> {
    const sql = openPool();
    if (probe) await (fitting ??= fit(probe).finally(() => (fitting = undefined))).catch(explain);
    return work(sql).catch(async (error: unknown) => {
      const misfit = isMissingFromSchema(error) && (await readMisfit(sql).catch(() => undefined));
      if (misfit) throw misfitError(misfit.message, driverError(error));
      return explain(error);
    });
  }

  /**
   * For work on the tables themselves, which on another release's schema might do harm without failing. An enqueue
   * needs no such care, since its SQL function is the same in every release.
   */
  function withSchema<T>(refused: readonly Misfit["database"][], work: (sql: Sql) => Promise<T>): Promise<T> {
    const done = withPool(async (sql) => {
      if (performance.now() - fittedAt > FIT_FRESH_MS) {
        const misfit = await readMisfit(sql);
        if (misfit && refused.includes(misfit.database)) throw misfitError(misfit.message);
        if (!misfit) fittedAt = performance.now();
      }
      return work(sql);
    }).finally(() => underWay.delete(done));
    underWay.add(done);
    return done;
  }

  function through<T>(
    tx: CallerTransaction | undefined,
    work: (sql: CallerTransaction) => Promise<T>,
  ): Promise<T> {
    return tx === undefined ? withPool(work) : work(tx).catch((error: unknown) => explain(error, true));
  }

  return {
    enqueue: (
      task: TaskToEnqueue | string,
      payload?: unknown,
      enqueueOptions?: EnqueueOptions,
    ): Promise<string> =>
      through(enqueueOptions?.tx, (sql) => enqueueTask(sql, task, payload, enqueueOptions)),

    enqueueMany: (jobs, { tx } = {}): Promise<string[]> =>
      through(tx, (sql) => enqueueTasks(sql, jobs as readonly TaskRequest[])),

    send: (key, data, { tx } = {}): Promise<string> => through(tx, (sql) => sendMessage(sql, key, data)),

    write: <Record>(write: WriteInput): Promise<Written<Record>> =>
      withPool(async (sql) => {
        writer ??= loadClientWriter().then(({ clientWriter }) => clientWriter(sql, url as string));
        return (await (await writer).write(write)) as Written<Record>;
      }),

    getJob: (id): Promise<Job | null> => withPool(async (sql) => readJob(sql, validate(idSchema, id, "id"))),

    cancel: (id): Promise<void> =>
      withSchema(["ahead"], async (sql) => {
        await awaitStop(
          sql,
          id,
          "cancel",
          await stopJobs(sql, [validate(idSchema, id, "id")], "cancel", "library"),
        );
      }),

    result: <Result>(id: string, { timeout }: { timeout?: Duration } = {}): Promise<Result> =>
      withPool(async (sql) => {
        const timeoutMs = validate(durationMs(0, "365d").optional(), timeout, "timeout") ?? Infinity;
        return (await waitForResult(sql, validate(idSchema, id, "id"), timeoutMs)) as Result;
      }),

    results: (id, resultOptions) => readResults(withPool, id, resultOptions),

    // Imported on use, since most clients never need it.
    subscriptions: {
      upsert: (subscription): Promise<string> =>
        withSchema(["ahead"], async (sql) => {
          const { upsertSubscription } = await loadSaving();
          return (await upsertSubscription(sql, subscription)).id;
        }),
      remove: (name): Promise<boolean> =>
        withSchema(["ahead"], async (sql) => {
          const { deleteSubscription } = await loadSaving();
          return (await deleteSubscription(sql, { name })) !== undefined;
        }),
    },

    operator(operatorOptions) {
      const who = validate(operatorSchema, operatorOptions ?? {});
      return {
        call: (name: string, input?: LocalInput) =>
          withSchema(["empty", "behind", "ahead"], async (sql) => {
            routes ??= import("./operator/open-routes").then(({ openRoutes }) => openRoutes(sql));
            return (await routes).call(who, name, input);
          }),
      };
    },

    track: events.track,
    flush: events.flush,

    async close(): Promise<void> {
      // So that calls which wait for that have been sent before the pool ends.
      if (fitting)
        await within(
          CLOSE_MS,
          fitting.catch(() => {}).then(() => new Promise(setImmediate)),
        );
      await (await writer)?.stop();
      if (underWay.size > 0) await within(CLOSE_MS, Promise.allSettled(underWay));
      await (await routes)?.stop();
      await events.close();
      await pool?.end({ timeout: CLOSE_MS / 1000 });
    },
  };
}
