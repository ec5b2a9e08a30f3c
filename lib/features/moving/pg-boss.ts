import type { Fragment } from "postgres";
import type { Queryable } from "../../../db/connection";
import { listed } from "../../model/text/words";
import { columnsOf, readVersion, type OldSchedule, type Source } from "./source";

const VERSIONS = { table: "version", column: "version", least: 21, most: 48, releases: "10.0 to 12.40" };

const EXPLANATIONS = {
  running: "Running in pg-boss. If one fails, or pg-boss expires it, import again",
  internal: "pg-boss's own, for its schedules",
  flow: "Part of a flow, whose dependencies have no equivalent. Let pg-boss finish it",
  paused: "The queue is paused in pg-boss, and they would run here. Resume it there, or pause the task here",
  "dead-letter": "No deadLetter queue: a job that fails for good stays in History, to be rerun",
  throttle:
    "No time slot (singletonSeconds): the key is free again once the job ends. Use debounce or a rateLimit",
  "retry-delay": "The task's backoff takes the place of retryDelay",
  group: "No group: give the task a concurrencyKey and a concurrency",
  heartbeat: "No heartbeat: the node's lease and the task's timeout take its place",
  "one-waiting":
    "The policy keeps one waiting job with no singletonKey. Here that takes a key at each enqueue",
};

interface ScheduleRow {
  name: string;
  key: string | null;
  kind: string | null;
  cron: string;
  timezone: string | null;
  payload: string | null;
  options: Record<string, unknown> | null;
}

/** Those that the printed schedule holds, and those that pg-boss 10 adds to every schedule. */
const KEPT_OPTIONS = ["tz", "key", "missed", "precision", "keepUntil", "expireIn"];

function toSchedule({ name, key, kind, cron, timezone, payload, options }: ScheduleRow): OldSchedule {
  const given = Object.entries(options ?? {}).filter(
    ([, value]) => value !== null && value !== false && value !== 0,
  );
  const seconds = cron.trim().split(/\s+/).length === 6 ? cron.trim().split(/\s+/)[0] : undefined;
  const isCapped = seconds !== undefined && !/^\d+$/.test(seconds) && options?.precision !== "second";
  return {
    name: key ? `${name} ${key}` : name,
    cron,
    task: name,
    timezone: timezone ?? undefined,
    catchUp: options?.missed === "once" ? undefined : "none",
    payload: payload === null || payload === "null" ? undefined : payload,
    lostOptions: given.map(([option]) => option).filter((option) => !KEPT_OPTIONS.includes(option)),
    obstacle:
      kind === "rrule"
        ? "it is a recurrence rule. Write it as cron"
        : isCapped
          ? "pg-boss ran it once a minute at most, and here its seconds would count"
          : undefined,
  };
}

async function readSchedules(sql: Queryable, schema: string): ReturnType<Source["readSchedules"]> {
  const rows = await sql<ScheduleRow[]>`
    select name, to_jsonb(s) ->> 'key' as key, to_jsonb(s) ->> 'kind' as kind, cron, timezone, data::text as payload, options
    from ${sql(schema)}.schedule s order by 1, 2`;
  const events = await sql<{ event: string; names: string[] }[]>`
    select event, array_agg(name order by name) as names from ${sql(schema)}.subscription group by event order by event`;
  const remarks = events.map(
    ({ event, names }) => `publish("${event}") has no equivalent. Enqueue ${listed(names, 20)} in its place.`,
  );
  if (rows.length > 0)
    remarks.push(
      "The schedules stay in pg-boss. Unschedule them there when you deploy them here, or both will run.",
    );
  return { schedules: rows.map(toSchedule), remarks };
}

/** `pausedHere` are the tasks that would not run if their jobs came. */
export async function openPgBoss(
  sql: Queryable,
  { schema = "pgboss", pausedHere }: { schema?: string; pausedHere: readonly string[] },
): Promise<Source> {
  const version = await readVersion(sql, { name: "pg-boss", schema }, VERSIONS);
  const columns = { j: await columnsOf(sql, schema, "job"), q: await columnsOf(sql, schema, "queue") };

  function selectJobs(tx: Queryable): Fragment {
    // Not every version has these.
    const optional = (table: "j" | "q", column: string): Fragment =>
      columns[table].includes(column) ? tx`${tx(table)}.${tx(column)}` : tx`null`;
    const limit = columns.j.includes("expire_in")
      ? tx`date_part('epoch', j.expire_in)`
      : tx`j.expire_seconds::float8`;
    const isFifo = tx`(j.policy is not distinct from 'key_strict_fifo')`;
    return tx`
      select j.name, j.id::text,
        case j.state when 'active' then 'running' when 'failed' then 'exhausted' else 'waiting' end,
        row_number() over (order by ${isFifo} and j.state = 'retry' desc, greatest(j.start_after, now()),
          case when ${isFifo} then 0 else j.priority end desc, j.created_on, j.id),
        case when j.state < 'active' then coalesce(j.data, '{}')::json end,
        nullif(j.singleton_key, ''), -greatest(j.priority, -2147483647), j.start_after, j.created_on,
        -- It counts a retry when that starts.
        greatest(0, j.retry_limit - j.retry_count - (j.started_on is not null)::integer),
        ${limit} * 1000,
        -- Under strict order a job that has failed for good still holds its key.
        case when ${isFifo} or j.policy in ('singleton', 'stately') and j.state <> 'failed'
          then concat_ws('/', j.name, nullif(j.singleton_key, '')) end,
        case when starts_with(j.name, '__pgboss__') then 'internal'
          when ${optional("j", "blocked")} or ${optional("j", "blocking")} then 'flow'
          when ${optional("q", "paused_on")} is not null and j.name <> all (${pausedHere}::text[]) then 'paused' end,
        array_remove(array[
          case when j.dead_letter is not null then 'dead-letter' end,
          case when j.singleton_on is not null then 'throttle' end,
          case when j.retry_delay > 0 then 'retry-delay' end,
          case when ${optional("j", "group_id")} is not null then 'group' end,
          case when ${optional("j", "heartbeat_seconds")} is not null then 'heartbeat' end,
          case when j.policy in ('short', 'stately', 'exclusive') and j.singleton_key is null then 'one-waiting' end], null)
      from ${tx(schema)}.job j left join ${tx(schema)}.queue q on q.name = j.name
      where j.state not in ('completed', 'cancelled')`;
  }

  return {
    name: "pg-boss",
    schema,
    version,
    keyName: "singletonKey",
    explanations: EXPLANATIONS,
    selectJobs,
    lockWaiting: (tx, tasks) => tx`
      select name, id::text from ${tx(schema)}.job where name = any (${tasks}::text[]) and state < 'active'
      for update skip locked`,
    async remove(tx, moved): Promise<number> {
      const { count } = await tx`
        delete from ${tx(schema)}.job j using (${moved}) m where j.name = m.task and j.id = m.ref::uuid`;
      return count;
    },
    readSchedules: (db) => readSchedules(db, schema),
  };
}
