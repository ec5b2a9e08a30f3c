-- signalbox: older releases must stop
-- They call add_job with a list of arguments.
drop function signalbox.add_job(text, json, text, integer, timestamptz, text, boolean, text);
--> statement-breakpoint
-- One job to each of `payloads`. `job_of` makes one.
create type signalbox.new_job as (
  task text, payloads json[], queue text, priority integer, run_at timestamptz, key text, trace text, id bigint,
  behind bigint, concurrency_key text, held boolean, name text, first_task text, rule text, depth integer,
  delivery_id bigint, parent_id bigint, rerun_of bigint, item_of bigint, item_position integer, item_stage integer
);
--> statement-breakpoint
-- Where a job goes: what it leaves null comes from its task. Until a node has published the task `settings` is null,
-- and `unrouted` says what to take from it then. It is inlined.
create or replace function signalbox.task_route(task text, own_queue text default null, own_priority integer default null)
returns table (queue text, priority integer, unrouted integer, settings jsonb) language sql stable as $$
  select coalesce(own_queue, c.settings ->> 'queue', 'default'), coalesce(own_priority, (c.settings ->> 'priority')::integer, 0),
    case when c.settings is null then nullif((own_queue is null)::integer + 2 * (own_priority is null)::integer, 0) end, c.settings
  from (select) as one left join signalbox.catalogue c on c.kind = 'task' and c.name = task
$$;
--> statement-breakpoint
-- The state that a new job starts in. It is inlined.
create or replace function signalbox.first_state(held boolean, behind bigint, run_at timestamptz) returns text
language sql as $$
  select case when held or behind is not null or run_at > clock_timestamp() then 'scheduled' else 'ready' end
$$;
--> statement-breakpoint
-- Makes a `new_job` from named arguments, and is inlined. With `payloads` it stands for one job to each of them.
create or replace function signalbox.job_of(
  task text, payload json default null, queue text default null, priority integer default null,
  run_at timestamptz default null, key text default null, trace text default null, payloads json[] default null,
  id bigint default null, behind bigint default null, concurrency_key text default null, held boolean default false,
  name text default null, first_task text default null, rule text default null, depth integer default null,
  delivery_id bigint default null, parent_id bigint default null, rerun_of bigint default null,
  item_of bigint default null, item_position integer default null, item_stage integer default null
) returns signalbox.new_job language sql as $$
  select row(task, coalesce(payloads, array[payload]), queue, priority, coalesce(run_at, clock_timestamp()), key, trace, id, behind,
    concurrency_key, held, name, first_task, rule, depth, delivery_id, parent_id, rerun_of, item_of, item_position,
    item_stage)::signalbox.new_job
$$;
--> statement-breakpoint
-- Inserts jobs, and returns their ids in order. Nothing else does. Keys and notifications are the caller's to see to.
create or replace function signalbox.insert_jobs(jobs signalbox.new_job[]) returns bigint[] language plpgsql as $$
declare
  one signalbox.new_job := jobs[1];
  ids bigint[];
begin
  -- A rule's trigger calls this for each row, and starting the plan for a set would add two thirds to its time.
  if cardinality(jobs) = 1 and cardinality(one.payloads) = 1 then
    one.id := coalesce(one.id, nextval('signalbox.job_id_seq'));
    insert into signalbox.job (id, task, payload, concurrency_key, queue, priority, unrouted, run_at, state, held,
      key, behind, trace, name, first_task, rule, depth, delivery_id, parent_id, rerun_of, item_of, item_position, item_stage)
    select one.id, one.task, one.payloads[1], coalesce(one.concurrency_key, signalbox.concurrency_key(r.settings, one.payloads[1])),
      r.queue, r.priority, r.unrouted, one.run_at, signalbox.first_state(one.held, one.behind, one.run_at), one.held,
      one.key, one.behind, one.trace, one.name, one.first_task, one.rule, one.depth, one.delivery_id, one.parent_id,
      one.rerun_of, one.item_of, one.item_position, one.item_stage
    from signalbox.task_route(one.task, one.queue, one.priority) as r;
    return array[one.id];
  end if;

  with added as (
    insert into signalbox.job (id, task, payload, concurrency_key, queue, priority, unrouted, run_at, state, held,
      key, behind, trace, name, first_task, rule, depth, delivery_id, parent_id, rerun_of, item_of, item_position, item_stage)
    select coalesce(id, nextval('signalbox.job_id_seq')), task, payload,
      coalesce(concurrency_key, signalbox.concurrency_key(settings, payload)), routed_queue, routed_priority, unrouted,
      run_at, state, held, key, behind, trace, name, first_task, rule, depth, delivery_id, parent_id, rerun_of, item_of,
      item_position, item_stage
    from (
      select n.*, unnest(n.payloads) as payload, signalbox.first_state(n.held, n.behind, n.run_at) as state,
        r.queue as routed_queue, r.priority as routed_priority, r.unrouted, r.settings
      -- `offset 0` keeps this a lookup for each, and so keeps their order.
      from unnest(jobs) as n, lateral (select * from signalbox.task_route(n.task, n.queue, n.priority) offset 0) as r
    ) as routed
    returning id)
  select array_agg(id) into ids from added;
  return ids;
end $$;
--> statement-breakpoint
-- Adds one job, whose input has been checked, and wakes the nodes. If an unfinished job has its key, that job stands
-- for it, or with `replace` takes its payload and options. One that has started is followed by the new job.
create or replace function signalbox.add_job(job signalbox.new_job, replace boolean default false) returns bigint
language plpgsql set enable_seqscan = off set enable_bitmapscan = off set jit = off as $$
#variable_conflict use_variable
declare
  waits boolean := job.run_at > clock_timestamp();
  newest bigint;
  previous bigint;
  holder bigint;
  added bigint;
  inserted boolean;
begin
  if job.key is not null then
    -- A duplicate that changes nothing takes no lock.
    if not replace then
      select k.job_id into newest from signalbox.job_key k where k.task = job.task and k.key = job.key;
      if newest is not null and signalbox.unfinished_job(newest) is not null then return newest; end if;
    end if;

    insert into signalbox.job_key as k (task, key) values (job.task, job.key)
    on conflict on constraint job_key_task_key_pk do update set job_id = k.job_id
    returning k.job_id, k.previous_id into newest, previous;
    holder := greatest(signalbox.unfinished_job(newest), signalbox.unfinished_job(previous));

    if holder is not null and not replace then return holder; end if;
    if holder is not null then
      -- An update that waits for a claim and then no longer matches keeps its lock, which would hold up the
      -- job's outcome until the caller commits. Failing the block lets go of it.
      begin
        update signalbox.job j
        set payload = job.payloads[1], run_at = job.run_at, priority = coalesce(job.priority, j.priority),
            queue = coalesce(job.queue, j.queue), failures = 0, waits_for = null, trace = job.trace,
            concurrency_key = (select signalbox.concurrency_key(r.settings, job.payloads[1]) from signalbox.task_route(job.task) r),
            state = case when waits or j.held or j.behind is not null then 'scheduled' else 'ready' end
        -- One that has been handed off or resumed is past its start, and would not read the new payload afresh.
        where j.id = holder and j.state in ('scheduled', 'ready') and j.first_task is null and j.resumed is null
        returning j.id into strict added;
      exception when no_data_found then
        job.behind := holder;
      end;
    end if;
  end if;

  inserted := added is null;
  if inserted then
    added := (signalbox.insert_jobs(array[job]))[1];
    if job.key is not null then
      update signalbox.job_key k set job_id = added, previous_id = holder where k.task = job.task and k.key = job.key;
    end if;
  end if;

  if (waits or holder is not null) and signalbox.may_notify('scheduled') then perform pg_notify('signalbox', 'scheduled'); end if;
  if waits or not signalbox.may_notify('jobs') then return added; end if;
  -- A transaction's first job is named by its lane, which saves an idle node the search for it.
  if inserted and holder is null and not job.held and current_setting('signalbox.announced', true) is distinct from 'on' then
    perform pg_notify('signalbox', 'jobs ' || json_build_array(r.queue, job.task, r.priority)),
      set_config('signalbox.announced', 'on', true)
    from signalbox.task_route(job.task, job.queue, job.priority) r;
  else
    perform pg_notify('signalbox', 'jobs');
  end if;
  return added;
end $$;
--> statement-breakpoint
-- What the library calls, with input that it has checked. It takes and returns plain text, which every driver
-- can carry. Each member of `options` is for a run of jobs. The payloads come apart from them, since no JSON function
-- can take apart a value that holds \u0000: one to a line, with a form feed between runs. Returns the ids in order,
-- between commas.
create or replace function signalbox.add_jobs(options text, payloads text) returns text
language plpgsql security definer set search_path = pg_catalog, pg_temp set jit = off as $$
declare
  runs jsonb := options::jsonb;
  first jsonb := runs -> 0;
  moment timestamptz := clock_timestamp();
  ids bigint[];
begin
  if jsonb_array_length(runs) = 1 and strpos(payloads, E'\n') = 0 then
    return signalbox.add_job(signalbox.job_of(first ->> 'task', payloads::json, first ->> 'queue',
      (first ->> 'priority')::integer, (first ->> 'runAt')::timestamptz, first ->> 'key', first ->> 'traceparent'),
      first ->> 'keyMode' is not distinct from 'replace');
  end if;

  if not runs @? '$[*].key' then
    ids := signalbox.insert_jobs(array(
      select signalbox.job_of(r.task, queue => r.queue, priority => r.priority, run_at => coalesce(r."runAt", moment),
        trace => r.traceparent, payloads => string_to_array(r.payloads, E'\n')::json[])
      from rows from (
        jsonb_to_recordset(runs) as (task text, queue text, priority integer, "runAt" timestamptz, traceparent text),
        string_to_table(payloads, E'\f')
      ) with ordinality as r (task, queue, priority, "runAt", traceparent, payloads, position)
      order by r.position));
    perform pg_notify('signalbox', topic) from (
      select distinct case when r."runAt" > moment then 'scheduled' else 'jobs' end
      from jsonb_to_recordset(runs) as r ("runAt" timestamptz) offset 0) as topics (topic)
    where signalbox.may_notify(topic);
    return array_to_string(ids, ',');
  end if;

  -- Two batches that share keys would deadlock if each locked them in its own order.
  insert into signalbox.job_key as k (task, key)
  select distinct r.task, r.key from jsonb_to_recordset(runs) as r (task text, key text)
  where r.key is not null order by 1, 2
  on conflict (task, key) do update set job_id = k.job_id;
  return (
    select string_agg(id::text, ',' order by position, number) from (
      select r.position, p.number,
        signalbox.add_job(signalbox.job_of(r.task, p.line::json, r.queue, r.priority, r."runAt", r.key, r.traceparent),
          r."keyMode" is not distinct from 'replace') as id
      from rows from (
        jsonb_to_recordset(runs)
          as (task text, queue text, priority integer, "runAt" timestamptz, key text, "keyMode" text, traceparent text),
        string_to_table(payloads, E'\f')
      ) with ordinality as r (task, queue, priority, "runAt", key, "keyMode", traceparent, payloads, position),
      string_to_table(r.payloads, E'\n') with ordinality as p (line, number)
    ) as added);
end $$;
--> statement-breakpoint
-- Public: enqueues from any language, in the caller's transaction. The caller needs only USAGE on the schema.
create or replace function signalbox.enqueue(task text, payload jsonb default '{}', options jsonb default '{}') returns bigint
language plpgsql security definer set search_path = pg_catalog, pg_temp set standard_conforming_strings = on as $$
declare
  body text := coalesce(payload, '{}')::text;
  option record;
  fault text;
begin
  if task is null or length(task) not between 1 and 200 then
    fault := 'task: expected a name of 1 to 200 characters';
  elsif octet_length(body) > 1048576 then
    fault := format('payload is %s bytes, past the limit of 1 MiB', octet_length(body));
  elsif payload @? 'strict $.**{64} ? (@.type() == "object" || @.type() == "array")' then
    fault := 'payload is nested deeper than the limit of 64 levels';
  elsif jsonb_typeof(options) <> 'object' then
    fault := 'options: expected a JSON object';
  elsif options ->> 'keyMode' is not null and options ->> 'key' is null then
    fault := 'options.keyMode: needs a key';
  elsif options <> '{}' then
    for option in select o.key, jsonb_typeof(o.value) as type, o.value #>> '{}' as text from jsonb_each(options) o loop
      fault := 'options.' || left(option.key, 100) || ': ' || case
        when option.key not in ('queue', 'priority', 'runAt', 'key', 'keyMode', 'traceparent')
          then 'unknown key. Known keys: queue, priority, runAt, key, keyMode, traceparent'
        when option.type = 'null' then null
        when option.key in ('queue', 'key') and (option.type <> 'string' or length(option.text) not between 1 and 200)
          then 'expected a string of 1 to 200 characters'
        when option.key = 'keyMode' and option.text not in ('keep', 'replace') then 'expected "keep" or "replace"'
        when option.key = 'traceparent' and option.text !~ '^00-(?!0{32})[0-9a-f]{32}-(?!0{16})[0-9a-f]{16}-[0-9a-f]{2}$'
          then 'expected a W3C traceparent, "00-<32 hex digits>-<16 hex digits>-<2 hex digits>"'
        when option.key = 'priority' and (case when option.type = 'number' and option.text ~ '^-?\d+$'
          then abs(option.text::numeric) > 2147483647 else true end)
          then 'expected a whole number from -2147483647 to 2147483647'
        when option.key = 'runAt' and option.text !~ '^\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d(:?\d\d)?)$'
          then 'expected a time in ISO 8601 with its zone, such as "2030-01-31T08:30:00Z"'
      end;
      exit when fault is not null;
    end loop;
  end if;
  if fault is not null then
    raise exception 'signalbox.enqueue: %', fault using errcode = 'invalid_parameter_value';
  end if;
  return signalbox.add_job(signalbox.job_of(task, body::json, options ->> 'queue', (options ->> 'priority')::integer,
    (options ->> 'runAt')::timestamptz, options ->> 'key', options ->> 'traceparent'),
    options ->> 'keyMode' is not distinct from 'replace');
end $$;
--> statement-breakpoint
-- What a rule's trigger calls. Triggers that earlier releases installed do too, so its signature is fixed.
create or replace function signalbox.enqueue_rule_job(
  rule_name text, task_name text, is_held boolean, chain_depth integer, job_payload json
) returns void
language plpgsql as $$
declare
  ids bigint[];
begin
  if chain_depth > 10 then
    perform signalbox.make_history_partitions(now());
    insert into signalbox.job_history
      (id, finished_at, run_at, created_at, priority, attempts, retention, state, task, queue, payload, name, rule, depth, error)
    select nextval('signalbox.job_id_seq'), now(), now(), now(), r.priority, 0, 'failed', 'failed', task_name, r.queue,
      job_payload, 'ASYNC: ' || rule_name, rule_name, chain_depth,
      json_build_object('name', 'RuleChainError', 'code', 'rule-depth', 'message', format(
        'Rule "%s" was not run: a chain of rules stops at depth 10. Rules are probably firing each other in a '
        'circle; give one of them a condition or columns.', rule_name))
    from signalbox.task_route(task_name) r;
    return;
  end if;
  -- An assignment starts no plan, as `perform` would.
  ids := signalbox.insert_jobs(array[signalbox.job_of(task_name, job_payload, run_at => now(), held => is_held,
    name => 'ASYNC: ' || rule_name, rule => rule_name, depth => chain_depth)]);
  if not is_held and signalbox.may_notify('jobs') then perform pg_notify('signalbox', 'jobs'); end if;
end $$;
--> statement-breakpoint
-- Makes work items: for the targets at `positions`, the given `stages`, and for `first_count` targets from
-- `first_position` on, their first. Payloads are joined as text, since no JSON function can take apart a value that
-- holds \u0000. The planner's switches are off because these tables grow by 100,000 rows between two analyses.
create or replace function signalbox.start_items(
  fan_id bigint, positions integer[], stages integer[], first_position integer, first_count integer
) returns void
language plpgsql set enable_seqscan = off set enable_bitmapscan = off set enable_hashjoin = off
set enable_mergejoin = off set jit = off as $$
#variable_conflict use_variable
declare
  fan signalbox.fan_out := (select f from signalbox.fan_out f where f.id = fan_id);
  rule_name text;
  chain_depth integer;
  is_held boolean;
begin
  -- The items of a rule's job are the rule's too, or their writes would fire it again without end.
  select j.rule, j.depth into rule_name, chain_depth from signalbox.job j where j.id = fan.job_id;
  is_held := exists (select from signalbox.rule r where r.name = rule_name and r.state = 'held');
  perform signalbox.insert_jobs(array(
    select signalbox.job_of(fan.stages[i.stage + 1],
      concat('{"target":', i.target, ',"input":', fan.input, ',"previous":', coalesce(i.previous, 'null'), '}')::json,
      run_at => now(), held => is_held, rule => rule_name, depth => chain_depth, parent_id => fan.job_id,
      item_of => fan_id, item_position => i.position, item_stage => i.stage)
    from (
      select o.position, o.stage,
        (select t.target from signalbox.fan_out_target t where t.fan_out_id = fan_id and t.position = o.position) as target,
        (select w.result from signalbox.work_item w
         where w.fan_out_id = fan_id and w.position = o.position and w.stage = o.stage - 1) as previous
      from (select * from unnest(positions, stages) as u (position, stage) order by u.position) as o
      union all
      select t.position, t.first_stage, t.target, t.previous from signalbox.fan_out_target t
      where t.fan_out_id = fan_id and t.position >= first_position and t.position < first_position + first_count
    ) as i));
  perform pg_notify('signalbox', 'jobs');
end $$;
--> statement-breakpoint
-- Queues a write, unless its table has no sync rule (`table_name` is then null) or the queue is full (`refusal`).
-- It runs with the caller's rights, since a worker will do whatever the write says.
create or replace function signalbox.request_write(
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
