import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import postgres, { type Sql } from "postgres";
import { migrate } from "../../db/migrator";
import { notify } from "../../db/notifications";
import { provideDriver } from "../../db/session/driver";
import { connectUnprobed } from "../../db/session/probe";
import { createClient } from "../client/create-client";
import type { Client, TaskList } from "../client/types";
import { configPath } from "../config/find-config";
import { holdOf, readIdentity } from "../config/identity";
import { loadConfig } from "../config/load";
import { startNode } from "../engine/node/start-node";
import {
  mergeKeyedWrites,
  readJobs,
  receiveCallback,
  selectJobs,
  stopJobs,
  updateJobs,
} from "../engine/store";
import { features } from "../features";
import { dropMessages, hurrySteps, isWaking } from "../features/steps";
import { openLocalDatabase } from "../local-db/local-database";
import { environmentOf } from "../model/config/environment";
import { formatDuration, type Duration } from "../model/duration";
import { SignalboxError } from "../model/errors";
import type { Job } from "../model/jobs/job";
import { FOREGROUND, WRITE_TASK } from "../model/sync";
import { toJsonText } from "../model/text/json-text";
import { didYouMean } from "../model/text/suggest";
import { durationMs, validate } from "../model/validate";
import { poll } from "../runtime/poll";

export interface TestBoxOptions {
  /** The config's path: the project's by default. */
  config?: string;
  /** A database for these tests alone. By default a temporary one is made. `DATABASE_URL` is never used. */
  databaseUrl?: string;
  /** Runs before the rules are installed: make the application's tables here. */
  prepare?(sql: Sql, databaseUrl: string): unknown;
}

export interface EnqueuedJob {
  id: string;
  task: string;
  queue: string;
  payload: unknown;
  priority: number;
  runAt: string;
  key: string | null;
  tags: Record<string, string>;
  rule: string | null;
}

export interface DrainOptions {
  /** Every queue by default. */
  queue?: string | readonly string[];
  /** Also runs, at once, what waits for a time: a `runAt`, a debounce, a retry's backoff, a snooze or a step's sleep. */
  scheduled?: boolean;
  /** 30 s by default. */
  timeout?: Duration;
}

export interface TestBox<Config extends TaskList = TaskList> extends Client<Config> {
  databaseUrl: string;
  sql: Sql;
  /** The unfinished jobs, oldest first. */
  enqueued(filter?: { task?: string | { name: string }; queue?: string }): Promise<EnqueuedJob[]>;
  /** Runs jobs in real workers, with those that they enqueue, until none is due. Returns those that have finished. */
  drain(options?: DrainOptions): Promise<Job[]>;
  /** Does what a POST to a URL from `ctx.callback()` does, and throws where that would be refused. */
  postCallback(urlOrToken: string, data?: unknown): Promise<{ jobId: string; resumed: boolean }>;
  /** Cancels every unfinished job and drops every message, for the next test. */
  clear(): Promise<void>;
}

type Undo = () => unknown;

async function temporaryDatabase(undo: Undo[]): Promise<string> {
  const folder = mkdtempSync(join(tmpdir(), "signalbox-"));
  undo.push(() => rmSync(folder, { recursive: true, force: true }));
  const database = await openLocalDatabase(join(folder, "database"), {
    settings: { fsync: "off" },
    onPglite() {},
  });
  undo.push(database.stop);
  return database.url;
}

async function readEnqueued(
  sql: Sql,
  filter: { task?: string; queue?: string } = {},
): Promise<EnqueuedJob[]> {
  await mergeKeyedWrites(sql);
  const fields = ["id", "task", "queue", "payload", "priority", "runAt", "key", "tags", "rule"] as const;
  const rows = await readJobs(sql, { ...filter, state: "live", order: "id" }, fields);
  return rows
    .filter(({ task }) => task !== WRITE_TASK)
    .map((row) => ({ ...row, tags: row.tags ?? {}, runAt: row.runAt.toISOString() }));
}

/** A job that a drain has yet to wait for. One that waits for a callback, a time, a held rule or its items is none. */
async function findDue(
  sql: Sql,
  queue: readonly string[] | undefined,
  scheduled: boolean,
): Promise<string | undefined> {
  await mergeKeyedWrites(sql);
  if (scheduled) await updateJobs(sql, { queue, state: "scheduled", due: false }, { runAt: sql`now()` });
  if (scheduled) await hurrySteps(sql, queue);
  const [job] = await sql<{ id: string }[]>`
    select id from (${selectJobs(sql, { state: "live", queue })}) parent
    where case state when 'scheduled' then not held and behind is null and (${scheduled} or run_at <= now())
      when 'parked' then waits_for = 'steps' and ${isWaking(sql, sql`parent.id`, sql`parent.parked_on`, scheduled)} or waits_for = 'work-items' and (
        exists (select from signalbox.fan_out_inbox where fan_out_id = parent.parked_on)
        or not exists (${selectJobs(sql, { state: "live", itemOf: sql`parent.parked_on` })}))
      else true end
    order by state = 'parked', id limit 1`;
  return job?.id;
}

async function open<Config extends TaskList>(
  options: TestBoxOptions,
  undo: Undo[],
): Promise<Omit<TestBox<Config>, "close">> {
  provideDriver(postgres);
  const databaseUrl = options.databaseUrl ?? (await temporaryDatabase(undo));
  // So that a handler's own connections, too, reach this database and not the developer's.
  const env = { ...process.env, DATABASE_URL: databaseUrl };
  const loaded = await loadConfig(configPath(options), { env });
  const { sql, probe } = connectUnprobed(databaseUrl, { name: "test", max: 2 });
  undo.push(() => sql.end({ timeout: 1 }));
  const probedUrl = await probe();
  await migrate(sql);
  await options.prepare?.(sql, databaseUrl);
  const hold = holdOf(await readIdentity(sql), environmentOf(process.env, loaded.data.environment));
  if (hold)
    throw new SignalboxError(
      "conflict",
      `${hold.reason} To run its jobs, first run "signalbox engine release".`,
    );

  // Writes with sync rules are served at any time. No schedule fires, and nobody is alerted.
  let serves = (_queue: string): boolean => false;
  const data = { ...loaded.data, schedules: [], alerts: { channels: [], guards: [] }, shutdownGrace: 0 };
  const node = await startNode({
    databaseUrl: probedUrl,
    env,
    features,
    loaded: { ...loaded, data },
    serves: (queue) => queue === FOREGROUND || serves(queue),
  });
  const client = createClient<Config>({ databaseUrl });
  undo.push(node.stop, client.close);

  async function drain({ queue, scheduled = false, timeout = "30s" }: DrainOptions = {}): Promise<Job[]> {
    const timeoutMs = validate(durationMs(1, "1d"), timeout, "timeout");
    const queues = queue === undefined ? undefined : [queue].flat();
    const unknown = queues?.find((name) => !Object.hasOwn(data.queues, name));
    if (unknown !== undefined) {
      throw new SignalboxError(
        "invalid",
        `queue: no queue is named "${unknown}".${didYouMean(unknown, Object.keys(data.queues))}`,
      );
    }
    const before = await readJobs(sql, { state: "finished" }, ["id"]);
    serves = (name) => queues?.includes(name) ?? true;
    let due: string | undefined;
    try {
      await notify(sql, "jobs");
      await poll(timeoutMs, async () => {
        due = await findDue(sql, queues, scheduled);
        return due === undefined || undefined;
      });
      const job = due === undefined ? null : await client.getJob(due);
      if (job) {
        const why = job.waitingFor ? `: ${job.waitingFor.message}` : "";
        throw new SignalboxError(
          "timeout",
          `After ${formatDuration(timeoutMs)}, job ${job.id} (${job.task}) is still ${job.state}${why}`,
        );
      }
    } finally {
      serves = () => false;
    }
    const where = sql`j.id <> all (${before.map(({ id }) => id)}::bigint[]) and j.task <> ${WRITE_TASK}`;
    const finished = await readJobs(sql, { state: "finished", where, order: "id" }, ["id"]);
    return (await Promise.all(finished.map(({ id }) => client.getJob(id)))).filter((job) => job !== null);
  }

  return {
    ...client,
    databaseUrl,
    sql,
    drain,
    enqueued: ({ task, queue } = {}) =>
      readEnqueued(sql, { task: typeof task === "object" ? task.name : task, queue }),
    postCallback: async (urlOrToken, data = {}) =>
      receiveCallback(sql, urlOrToken.slice(urlOrToken.lastIndexOf("/") + 1), toJsonText(data, "data", true)),
    async clear(): Promise<void> {
      await poll(30_000, async () => {
        await dropMessages(sql);
        const ids = (await readEnqueued(sql)).map(({ id }) => id);
        if (ids.length === 0) return true;
        for (const action of ["cancel", "kill"] as const) await stopJobs(sql, ids, action, "test");
        return undefined;
      });
    },
  };
}

/** A client on a database of its own, with the config's rules installed. No job runs until `drain` is called. */
export async function createTestBox<Config extends TaskList = TaskList>(
  options: TestBoxOptions = {},
): Promise<TestBox<Config>> {
  const undo: Undo[] = [];
  async function close(): Promise<void> {
    for (const step of undo.splice(0).reverse()) await step();
  }
  try {
    return { ...(await open<Config>(options, undo)), close };
  } catch (error) {
    await close();
    throw error;
  }
}
