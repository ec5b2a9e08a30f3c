create table signalbox.job_history_completed partition of signalbox.job_history
  for values in ('completed') partition by range (finished_at);
--> statement-breakpoint
create table signalbox.job_history_failed partition of signalbox.job_history
  for values in ('failed') partition by range (finished_at);
--> statement-breakpoint
create table signalbox.job_history_deliveries partition of signalbox.job_history
  for values in ('deliveries') partition by range (finished_at);
--> statement-breakpoint
-- Every job leaves dead rows here, so vacuum goes by a count and not by a share of the table.
alter table signalbox.job set (
  autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 20000, autovacuum_vacuum_cost_delay = 0,
  -- Truncating takes an exclusive lock, behind which claims and users' writes would wait.
  vacuum_truncate = false
);
--> statement-breakpoint
-- A claim adds a second entry beside each job's first. With room for it, no page has to split.
alter index signalbox.job_pkey set (fillfactor = 45);
--> statement-breakpoint
-- Makes the history partitions of the UTC day of `moment` that are missing. Attaching a table takes a lock
-- that lets reads and writes go on, which `create table ... partition of` does not.
create function signalbox.make_history_partitions(moment timestamptz) returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  day timestamptz := date_trunc('day', moment, 'UTC');
  parent text;
  child text;
begin
  foreach parent in array array['job_history_completed', 'job_history_failed', 'job_history_deliveries'] loop
    child := parent || to_char(day at time zone 'UTC', '_YYYYMMDD');
    continue when to_regclass('signalbox.' || child) is not null;
    perform pg_advisory_xact_lock(hashtext('signalbox.partitions'));
    continue when exists (select from pg_tables where schemaname = 'signalbox' and tablename = child);
    execute format('create table signalbox.%I (like signalbox.%I)', child, parent);
    execute format('alter table signalbox.%I attach partition signalbox.%I for values from (%L) to (%L)',
      parent, child, day, day + interval '24 hours');
  end loop;
end $$;
--> statement-breakpoint
select signalbox.make_history_partitions(now()), signalbox.make_history_partitions(now() + interval '24 hours');
--> statement-breakpoint
-- How many jobs of a concurrency key are claimed, and which is first in its order of enqueue. A job that waits
-- for a retry keeps its place in that order; one that is not yet due for the first time has none.
create function signalbox.key_usage(task text, key text, out claimed integer, out first_id bigint)
language plpgsql stable set enable_seqscan = off set enable_bitmapscan = off set enable_sort = off set jit = off
set plan_cache_mode = force_generic_plan as $$
#variable_conflict use_variable
begin
  select count(*) into claimed from signalbox.job j
  where j.task = task and j.concurrency_key = key and j.concurrency_key <> '' and j.node_id is not null;
  -- Here and below, a range in place of `=`, or the planner may walk an index that lacks the key in search of it.
  select j.id into first_id from signalbox.job j
  where j.task = task and j.concurrency_key >= key and j.concurrency_key <= key and j.concurrency_key <> ''
    and (j.state <> 'scheduled' or j.failures > 0)
  order by j.concurrency_key, j.id limit 1;
end $$;
--> statement-breakpoint
-- The jobs of a lane that may start, key by key, at the most urgent priority that has any. It goes round the keys
-- from the one past `after`, with one index probe to each, so a key at its limit costs the same whatever its
-- backlog. It stops at `want` keys with jobs, or after `max_steps`; a last row without jobs then says where.
-- The planner's switches are off because a plan cached while the table was small would be kept once it is large.
create function signalbox.keyed_jobs(queue text, task text, key_limit integer, after text, want integer, max_steps integer)
returns table (key text, priority integer, ids text[])
language plpgsql stable set enable_seqscan = off set enable_bitmapscan = off set enable_sort = off set jit = off
set plan_cache_mode = force_generic_plan as $$
#variable_conflict use_variable
declare
  level bigint := -2147483649;
  wrapped boolean;
  keys integer := 0;
  steps integer := 0;
  claimed integer := 0;
  first_id bigint;
begin
  while keys = 0 loop
    select j.priority into priority from signalbox.job j
    where j.state = 'ready' and j.queue = queue and j.task = task and j.priority > level order by j.priority limit 1;
    exit when priority is null;
    level := priority;
    key := after;
    wrapped := false;
    loop
      select j.concurrency_key into key from signalbox.job j
      where j.state = 'ready' and j.queue = queue and j.task = task and j.priority = priority
        and j.concurrency_key > key and j.concurrency_key <> ''
      order by j.concurrency_key limit 1;
      exit when wrapped and (key is null or key > after);
      if key is null then
        wrapped := true;
        key := '';
        continue;
      end if;

      if key_limit is not null then
        select u.claimed, u.first_id into claimed, first_id from signalbox.key_usage(task, key) u;
      end if;
      if key_limit = 1 then
        ids := array(
          select j.id::text from signalbox.job j
          where j.id = first_id and claimed = 0 and (j.state, j.queue) is not distinct from ('ready', queue));
      else
        -- Keys are served in turn, so the nth key found can be given no more than an nth of what is wanted.
        ids := array(
          select j.id::text from signalbox.job j
          where j.state = 'ready' and j.queue = queue and j.task = task and j.priority = priority
            and j.concurrency_key >= key and j.concurrency_key <= key and j.concurrency_key <> ''
          order by j.concurrency_key, j.run_at, j.id
          limit greatest(0, least(key_limit - claimed, ceil(want / (keys + 1.0))))::integer);
      end if;

      steps := steps + 1;
      if ids <> '{}' then keys := keys + 1; end if;
      if ids <> '{}' or steps >= max_steps then return next; end if;
      if keys >= want or steps >= max_steps then return; end if;
    end loop;
  end loop;
end $$;
--> statement-breakpoint
-- The read before a claim. The planner's switches hold it to the ready index: by the statistics of a table that
-- was empty when last analyzed, sorting a whole lane looks just as cheap. Until a vacuum, a lane begins with an index
-- entry for each job that it has given. Only the search for its head steps over those: the count starts from the
-- head, and so can the claim.
create function signalbox.lanes(count_up_to integer)
returns table (queue text, task text, priority integer, run_at timestamptz, id bigint, keyed boolean, ready integer)
language plpgsql stable set enable_seqscan = off set enable_bitmapscan = off set enable_sort = off set jit = off
set plan_cache_mode = force_generic_plan as $$
#variable_conflict use_column
begin
  return query
  with recursive head as (
    (select queue, task, priority, run_at, id, concurrency_key from signalbox.job where state = 'ready'
     order by queue, task, priority, run_at, id limit 1)
    union all
    select next.* from head, lateral (
      select j.queue, j.task, j.priority, j.run_at, j.id, j.concurrency_key from signalbox.job j
      where j.state = 'ready' and (j.queue, j.task) > (head.queue, head.task)
      order by j.queue, j.task, j.priority, j.run_at, j.id limit 1) as next
  )
  select queue, task, priority, run_at, id, concurrency_key <> '',
    (select count(*)::integer from (
      select from signalbox.job j where j.state = 'ready' and j.queue = head.queue and j.task = head.task
        and (j.priority, j.run_at, j.id) >= (head.priority, head.run_at, head.id)
      order by j.priority, j.run_at, j.id limit count_up_to) as counted)
  from head;
end $$;
--> statement-breakpoint
-- A compressed payload may be 90 times its stored size, and measuring it would mean reading it.
create function signalbox.payload_weight(payload json) returns integer language sql stable as $$
  select pg_column_size(payload) * case when pg_column_compression(payload) is null then 1 else 16 end
$$;
