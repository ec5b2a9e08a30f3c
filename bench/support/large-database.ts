// A week of a busy system, made in SQL: 20 tasks of very different frequency on 5 queues.
import type postgres from "postgres";
import type { Sql } from "../../db/connection";
import { seedRollups } from "./seed-rollups";

export const TASKS = Array.from({ length: 20 }, (_, n) => ({ name: `task-${n}`, queue: `queue-${n % 5}` }));
export const QUEUES = [...new Set(TASKS.map((task) => task.queue))];

export const CONFIG = `export default {
  tasks: ${JSON.stringify([...TASKS, { name: "rare-task", queue: "rare-queue" }])}.map((task) => ({ ...task, run() {} })),
  rules: ["Common rule", "Rare rule"].map((name) => ({ name, table: "public.ticket", on: ["update"], when: "async", task: "task-0" })),
};`;

const DAYS = 7;
const CHUNK = 250_000;

/** Joins to a job's number `n` its task `t`, `luck` from 0 to 9,999, and a payload of about 110 bytes. */
function traits(sql: Sql): postgres.Fragment {
  return sql`
    lateral (select floor(20 * ((hashint4(n) & 1023) / 1024.0::float8) ^ 3)::int as t, (hashint4(-n) & 2147483647) % 10000 as luck offset 0) drawn,
    lateral (select ('{"order":"ORD-' || n || '","customer":"user' || n % 50000 || '@example.com","reference":"'
      || md5(n::text) || '"}')::json as payload) written`;
}

/** Ids 1 to `count`. 2% have failed. The rare task, queue and rule, and the retired node, are only among the oldest. */
async function seedHistory(sql: Sql, count: number): Promise<void> {
  await sql`select signalbox.make_history_partitions(now() - day * interval '24 hours') from generate_series(1, ${DAYS}::int) day`;
  const start = new Date(Date.now() - (DAYS - 0.1) * 86_400_000);
  const stepMs = (Date.now() - start.getTime()) / count;
  const insert = (from: number): Promise<unknown> => sql`
    insert into signalbox.job_history (id, finished_at, run_at, created_at, started_at, priority, attempts, retention,
      state, outcome, task, queue, node, worker, rule, parent_id, payload, error)
    select n, at, at - interval '1 s', at - interval '1 s', at - interval '20 ms', 0, 1,
      case when luck < 203 then 'failed' else 'completed' end, state, nullif(state, 'cancelled'),
      case when n <= 10 then 'rare-task' else 'task-' || t end, case when n <= 10 then 'rare-queue' else 'queue-' || t % 5 end,
      case when n <= 1000 then 'retired' else 'node-' || n % 3 end, 'default-' || n % 8 + 1,
      case when n <= 10 then 'Rare rule' when t = 0 and n % 4 = 0 then 'Common rule' end,
      case when n % 100000 > 99000 then n - n % 100000 + 99000 end, payload,
      case when luck < 200 then json_build_object('name', 'Error', 'message', 'Refused with code ' || luck % 12,
        'stack', repeat('    at run (tasks/orders.ts:40:11)' || chr(10), 10)) end
    from generate_series(${from}::int, ${Math.min(from + CHUNK - 1, count)}::int) n, ${traits(sql)},
      lateral (select ${start}::timestamptz + n * ${stepMs}::float8 * interval '1 ms' as at, case when luck < 200 then 'failed'
        when luck < 203 then 'killed' when luck < 210 then 'cancelled' else 'completed' end as state) ended`;
  // Two writers, each on days of its own.
  const chunks = Array.from({ length: Math.ceil(count / CHUNK) }, (_, index) => index * CHUNK + 1);
  const halves = [chunks.splice(0, chunks.length / 2), chunks];
  await Promise.all(
    halves.map(async (half) => {
      for (const from of half) await insert(from);
    }),
  );
  await sql`select setval('signalbox.job_id_seq', ${count}::int8)`;
}

/** Adds jobs that fell due over the last minutes. With `later`, one in 20 is due tomorrow instead. */
export async function addWaiting(sql: Sql, count: number, { later = false } = {}): Promise<void> {
  await sql`
    insert into signalbox.live_job (task, queue, state, run_at, rule, payload)
    select 'task-' || t, 'queue-' || t % 5, case when due then 'ready' else 'scheduled' end,
      now() + case when due then interval '0' else interval '1 day' end - (first + ${count}::int - n) * interval '100 microseconds',
      case when t = 0 and n % 4 = 0 then 'Common rule' end, payload
    from (select last_value::int + 1 as first from signalbox.job_id_seq) ids, generate_series(first, first + ${count}::int - 1) n,
      ${traits(sql)}, lateral (select not ${later}::boolean or luck >= 500 as due) timing`;
}

/** What such a system has beside its jobs, in proportion to them. */
async function seedTheRest(sql: Sql, history: number): Promise<void> {
  const share = (part: number): number => Math.ceil(history * part);
  const ago = (count: number): postgres.Fragment =>
    sql`now() - (${count}::int - n) * (interval '6 days' / ${count}::int)`;
  const [subscriptions, deliveries, events, actions] = [0.004, 0.024, 0.1, 0.01].map(share) as [
    number,
    number,
    number,
    number,
  ];
  await sql`
    insert into signalbox.subscription (name, cron, timezone, task, params, destination, target, catch_up, skip_overlap,
      spread_ms, offset_ms, deadline_ms, next_due_at)
    select 'Report ' || n, n % 60 || ' ' || n % 24 || ' * * *', 'UTC', 'task-1', '{}',
      json_build_object('type', 'file', 'path', n || '.csv'), n || '.csv', 'latest', false, 0, 0, 3600000, now() + interval '1 day'
    from generate_series(1, ${subscriptions}::int) n`;
  await sql`
    insert into signalbox.delivery (subscription_id, name, due_at, late_at, origin, state, cause, error, finished_at)
    select s, 'Report ' || s, at, at + interval '1 hour', 'schedule', case when bad then 'failed' else 'delivered' end,
      case when bad then 'timeout' end, case when bad then 'No answer in 30s' end, at
    from generate_series(1, ${deliveries}::int) n,
      lateral (select n % ${subscriptions}::int + 1 as s, ${ago(deliveries)} as at, n % 47 = 0 as bad) made`;
  await sql`select signalbox.make_event_partitions(now() - interval '7 days', now())`;
  await sql`
    insert into signalbox.event (at, stored_at, name, collector, job_id, attempt, data, bytes)
    select ${ago(events)}, now(), 'event-' || t, 'node-0', n * 10, 1, payload, 110
    from generate_series(1, ${events}::int) n, ${traits(sql)}`;
  await sql`
    insert into signalbox.audit (at, actor, action, target, detail)
    select ${ago(actions)}, 'operator-' || n % 9, 'job.rerun', n, json_build_object('name', 'task-' || n % 20)
    from generate_series(1, ${actions}::int) n`;
  await seedRollups(sql, DAYS, TASKS.length);
}

/** Leaves the tables as autovacuum would have left them by the end of such a week. */
export async function seedLarge(sql: Sql, size: { history: number; waiting: number }): Promise<void> {
  await seedHistory(sql, size.history);
  await Promise.all([addWaiting(sql, size.waiting, { later: true }), seedTheRest(sql, size.history)]);
  await sql`vacuum (analyze)`;
  await sql`checkpoint`;
}
