alter table signalbox.sync_write set (
  autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 5000, vacuum_truncate = false
);
--> statement-breakpoint
-- Queues a write, unless its table has no sync rule (`table_name` is then null) or the queue is full (`refusal`).
-- It runs with the caller's rights, since a worker will do whatever the write says.
create function signalbox.request_write(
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
  perform set_config('synchronous_commit', 'off', true), pg_advisory_xact_lock(hashtext('signalbox.writes'));
  select count(*), count(distinct j.concurrency_key), count(*) filter (where j.concurrency_key = actor)
  into unfinished, actors, own from signalbox.job j
  where j.task = 'signalbox.write' and j.concurrency_key <> '' and (j.state <> 'scheduled' or j.failures > 0);
  -- One actor's backlog takes one semaphore, so it must not turn others away from the rest.
  if own > bound then
    refusal := format('Actor %s has a write under way and %s queued, which is the limit (sync.maxQueued)', actor, own - 1);
  elsif actors >= semaphores and unfinished >= semaphores + bound then
    refusal := format('All %s semaphores are taken and the queue of %s callers is full (sync.maxQueued)', semaphores, bound);
  end if;
  if refusal is not null then return; end if;

  id := nextval('signalbox.job_id_seq');
  created_at := to_json(now()) #>> '{}';
  insert into signalbox.job (id, state, task, queue, name, payload, concurrency_key)
  values (id, 'ready', 'signalbox.write', 'foreground', format('SYNC: %s %s', op, table_name), payload,
    coalesce(actor, '(write ' || lpad(id::text, 19, '0') || ')'));
  insert into signalbox.sync_write (job_id, caller, actor, start_by)
  values (id, caller, actor, now() + interval '1 ms' * least(
    coalesce(timeout_ms, (settings -> 'timeout')::float8), (settings -> 'queueTimeout')::float8, lease_ms));
  perform pg_notify('signalbox', 'writes');
end $$;
--> statement-breakpoint
-- Claims the write at the head of the queue, under the lock of all claims with limits. Its actor's last write
-- is out of the way from its commit on, which its caller hears of before its job has ended.
create function signalbox.claim_write(node bigint, claim bigint) returns setof signalbox.job
language plpgsql set enable_seqscan = off set enable_bitmapscan = off set enable_sort = off set jit = off as $$
#variable_conflict use_variable
declare
  head bigint;
  actor text;
begin
  if not pg_try_advisory_xact_lock(hashtext('signalbox.limits')) then return; end if;
  select j.id, j.concurrency_key into head, actor from signalbox.job j
  where j.state = 'ready' and j.queue = 'foreground' and j.task = 'signalbox.write'
  order by j.priority, j.run_at, j.id limit 1 for update skip locked;
  if not found or exists (
    select from signalbox.job j
    where j.task = 'signalbox.write' and j.concurrency_key = actor and j.concurrency_key <> ''
      and (j.state <> 'scheduled' or j.failures > 0) and (j.id < head or j.claim is not null)
      and (select w.result is null from signalbox.sync_write w where w.job_id = j.id) is not false
  ) then return; end if;
  return query
    update signalbox.job j set state = 'prefetched', node_id = node, claim = claim, claimed_at = now()
    where j.id = head and exists (select from signalbox.node n where n.id = node and n.lease_until > now())
    returning j.*;
end $$;
--> statement-breakpoint
-- Makes a write's history agree with its transaction, however its job ended. The delete waits for a transaction
-- that has marked the write done, and bars any other from doing so, which then rolls back.
create function signalbox.finish_write() returns trigger
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
  finished signalbox.sync_write;
begin
  delete from signalbox.sync_write where job_id = new.id returning * into finished;
  if not found then return null; end if;
  if finished.result is not null and new.result is null then
    update signalbox.job_history
    set state = 'completed', retention = 'completed', outcome = 'completed', result = finished.result::json,
      error = null, stack = null, stop_by = null, attempts = 1
    where id = new.id and retention = new.retention and finished_at = new.finished_at;
  end if;
  if new.result is null then perform pg_notify('signalbox_writes', finished.caller); end if;
  return null;
end $$;
--> statement-breakpoint
create trigger finish_write after insert on signalbox.job_history
for each row when (new.task = 'signalbox.write') execute function signalbox.finish_write();
