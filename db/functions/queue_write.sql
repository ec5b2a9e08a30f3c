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
