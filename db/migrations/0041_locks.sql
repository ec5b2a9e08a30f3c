-- The engine's locks. See db/locks.ts.
create view signalbox.lock_account as select;
create view signalbox.lock_catalogue as select;
create view signalbox.lock_demo as select;
create view signalbox.lock_drill as select;
create view signalbox.lock_enqueue_task as select;
create view signalbox.lock_event_partitions as select;
create view signalbox.lock_expectation as select;
create view signalbox.lock_fold as select;
create view signalbox.lock_identity as select;
create view signalbox.lock_leftover as select;
create view signalbox.lock_limits as select;
create view signalbox.lock_node_name as select;
create view signalbox.lock_override as select;
create view signalbox.lock_owner_notes as select;
create view signalbox.lock_partitions as select;
create view signalbox.lock_rules as select;
create view signalbox.lock_subscriptions as select;
create view signalbox.lock_words as select;
create view signalbox.lock_writes as select;
--> statement-breakpoint
-- Takes one of the engine's locks until the transaction ends, if it is free. See db/locks.ts.
create or replace function signalbox.try_lock(name text) returns boolean language plpgsql as $$
begin
  execute format('lock table signalbox.%I in share update exclusive mode nowait', 'lock_' || name);
  return true;
exception when lock_not_available then
  return false;
end $$;
--> statement-breakpoint
-- Claims under any limit take turns on one lock, held to their commit, and count after they have it. Returns false
-- rather than wait long, so that its holder cannot hold up the queues that have no limit.
create or replace function signalbox.lock_limits() returns boolean language plpgsql set lock_timeout = '500ms' as $$
begin
  lock table signalbox.lock_limits in share update exclusive mode;
  return true;
exception when lock_not_available then
  return false;
end $$;
--> statement-breakpoint
-- Claims the write at the head of the queue, under the lock of all claims with limits. Its actor's last write
-- is out of the way from its commit on, which its caller hears of before its job has ended.
create or replace function signalbox.claim_write(node bigint, claim bigint) returns setof signalbox.live_job
language plpgsql set enable_seqscan = off set enable_bitmapscan = off set enable_sort = off set jit = off as $$
#variable_conflict use_variable
declare
  head bigint;
  actor text;
begin
  if not signalbox.try_lock('limits') then return; end if;
  select j.id, j.concurrency_key into head, actor from signalbox.live_job j
  where j.state = 'ready' and j.queue = 'foreground' and j.task = 'signalbox.write'
  order by j.priority, j.run_at, j.id limit 1 for update skip locked;
  if not found or exists (
    select from signalbox.live_job j
    where j.task = 'signalbox.write' and j.concurrency_key = actor and j.concurrency_key <> ''
      and (j.state <> 'scheduled' or j.failures > 0) and (j.id < head or j.claim is not null)
      and (select w.result is null from signalbox.sync_write w where w.job_id = j.id) is not false
  ) then return; end if;
  return query
    update signalbox.live_job j set state = 'prefetched', node_id = node, claim = claim, claimed_at = now()
    where j.id = head and signalbox.lease_end(node) > now()
    returning j.*;
end $$;
--> statement-breakpoint
-- Queues a write, unless its table has no sync rule (`table_name` is then null) or the queue is full (`refusal`).
-- It runs with the caller's rights, since a worker will do whatever the write says.
create or replace function signalbox.queue_write(
  relation text, op text, actor text, payload json, caller text, timeout_ms float8, lease_ms float8,
  out table_name text, out id bigint, out created_at text, out settings jsonb, out refusal text
) language plpgsql set enable_seqscan = off set enable_bitmapscan = off set jit = off as $$
#variable_conflict use_variable
declare
  semaphores integer;
  bound integer;
  unfinished integer;
  actors integer;
  own integer;
begin
  select r.definition ->> 'table' into table_name from signalbox.rule r
  where r.definition ->> 'when' <> 'async' and r.definition ->> 'table' = (
    select format('%I.%I', n.nspname, c.relname) from pg_class c join pg_namespace n on n.oid = c.relnamespace
    where c.oid = to_regclass(relation))
  limit 1;
  if table_name is null then return; end if;

  select c.settings -> 'sync' into settings from signalbox.catalogue c where c.kind = 'engine';
  semaphores := coalesce(
    (select o.value from signalbox.override o where (o.kind, o.name, o.setting) = ('pool', 'foreground', 'workers')),
    (select c.settings -> 'workers' from signalbox.catalogue c where (c.kind, c.name) = ('pool', 'foreground')));
  if settings is null or semaphores is null then
    refusal := 'No node has finished starting with the sync rules of ' || table_name;
    return;
  end if;
  bound := settings -> 'maxQueued';

  -- A request that a crash of the server loses has not started, and the claim that follows it waits for the disk.
  perform set_config('synchronous_commit', 'off', true);
  lock table signalbox.lock_writes in share update exclusive mode;
  select count(*), count(distinct j.concurrency_key), count(*) filter (where j.concurrency_key = actor)
  into unfinished, actors, own from signalbox.live_job j
  where j.task = 'signalbox.write' and j.concurrency_key <> '' and (j.state <> 'scheduled' or j.failures > 0)
    -- Its caller hears of a commit before the job has ended, and may write again at once.
    and (select w.result is null from signalbox.sync_write w where w.job_id = j.id) is not false;
  -- One actor's backlog takes one semaphore, so it must not turn others away from the rest.
  if own > bound then
    refusal := format('Actor %s has a write under way and %s queued, which is the limit (sync.maxQueued)', actor, own - 1);
  elsif actors >= semaphores and unfinished >= semaphores + bound then
    refusal := format('All %s semaphores are taken and the queue of %s callers is full (sync.maxQueued)', semaphores, bound);
  end if;
  if refusal is not null then return; end if;

  id := nextval('signalbox.job_id_seq');
  created_at := to_json(now()) #>> '{}';
  perform signalbox.insert_jobs(array[signalbox.job_of('signalbox.write', payload, 'foreground', 0, now(), id => id,
    name => format('SYNC: %s %s', op, table_name),
    concurrency_key => coalesce(actor, '(write ' || lpad(id::text, 19, '0') || ')'))]);
  insert into signalbox.sync_write (job_id, caller, actor, start_by)
  values (id, caller, actor, now() + interval '1 ms' * least(
    coalesce(timeout_ms, (settings -> 'timeout')::float8), (settings -> 'queueTimeout')::float8, lease_ms));
  perform pg_notify('signalbox', 'writes');
end $$;
--> statement-breakpoint
-- Makes the partitions that events from `oldest` to `newest` need, one to a UTC day, as history's are made.
create or replace function signalbox.make_event_partitions(oldest timestamptz, newest timestamptz) returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp set datestyle = 'ISO' as $$
declare
  day timestamptz;
  child text;
begin
  for day in select generate_series(date_trunc('day', oldest, 'UTC'), newest, interval '24 hours') loop
    child := 'event' || to_char(day at time zone 'UTC', '_YYYYMMDD');
    continue when to_regclass('signalbox.' || child) is not null;
    lock table signalbox.lock_event_partitions in share update exclusive mode;
    continue when exists (select from pg_tables where schemaname = 'signalbox' and tablename = child);
    execute format('create table signalbox.%I (like signalbox.event including constraints)', child);
    execute format('alter table signalbox.event attach partition signalbox.%I for values from (%L) to (%L)',
      child, day, day + interval '24 hours');
  end loop;
end $$;
--> statement-breakpoint
-- Makes the history partitions of the UTC day of `moment` that are missing. Attaching a table takes a lock
-- that lets reads and writes go on, which `create table ... partition of` does not.
create or replace function signalbox.make_history_partitions(moment timestamptz) returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp set datestyle = 'ISO' as $$
declare
  day timestamptz := date_trunc('day', moment, 'UTC');
  parent text;
  child text;
begin
  foreach parent in array array['job_history_completed', 'job_history_failed', 'job_history_deliveries', 'job_batch', 'job_run'] loop
    child := parent || to_char(day at time zone 'UTC', '_YYYYMMDD');
    continue when to_regclass('signalbox.' || child) is not null;
    lock table signalbox.lock_partitions in share update exclusive mode;
    -- Whoever had the lock before may have made it, which a query at `repeatable read` would not show.
    begin
      execute format('create table signalbox.%I (like signalbox.%I including storage)', child, parent);
    exception when duplicate_table or unique_violation then
      continue;
    end;
    execute format('alter table signalbox.%I attach partition signalbox.%I for values from (%L) to (%L)',
      parent, child, day, day + interval '24 hours');
  end loop;
end $$;
