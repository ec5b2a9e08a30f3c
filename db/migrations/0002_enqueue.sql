-- The value at a dotted path in a payload, as a concurrency key. Jobs that lack it share one key.
create function signalbox.key_at(payload json, path text) returns text language plpgsql immutable as $$
declare
  value text;
begin
  begin
    value := payload #>> string_to_array(path, '.');
  exception when untranslatable_character or invalid_text_representation then
    -- No JSON function can take apart a value that holds \u0000, or half a surrogate pair.
    value := regexp_replace(payload::text, '\\u(0000|d[89a-f]..)', '\\ufffd', 'gi')::json #>> string_to_array(path, '.');
  end;
  return case when length(value) > 200 then left(value, 160) || md5(value) else coalesce(nullif(value, ''), '(none)') end;
end $$;
--> statement-breakpoint
-- Inlined by the planner, so a task without a key pays nothing. `settings` is the task's row in the catalogue.
create function signalbox.concurrency_key(settings jsonb, payload json) returns text language sql immutable as $$
  select case when settings ? 'concurrencyKey' then signalbox.key_at(payload, settings ->> 'concurrencyKey') else '' end
$$;
--> statement-breakpoint
-- Whether this transaction is the one to notify the nodes. One that notifies holds a lock on the whole server while
-- its commit is flushed, so 50 that all did would commit one at a time. Of the open transactions that began within
-- the same 20 ms only the first does, and nodes look again after each notification for what the others commit.
create function signalbox.may_notify(topic text) returns boolean language sql as $$
  select pg_try_advisory_xact_lock(hashtext('signalbox.notify.' || topic), (date_part('epoch', now()) * 50)::bigint::bit(32)::integer)
$$;
--> statement-breakpoint
-- Adds one job, whose input has been checked. Null options take the task's settings.
create function signalbox.add_job(
  task text, payload json, queue text, priority integer, run_at timestamptz, key text, replace boolean,
  trace text default null
) returns bigint language plpgsql set enable_seqscan = off set enable_bitmapscan = off set jit = off as $$
#variable_conflict use_variable
declare
  settings jsonb := (select c.settings from signalbox.catalogue c where c.kind = 'task' and c.name = task);
  due timestamptz := coalesce(run_at, clock_timestamp());
  waits boolean := due > clock_timestamp();
  newest bigint;
  previous bigint;
  holder bigint;
  added bigint;
  lane json;
begin
  if key is not null then
    -- A duplicate that changes nothing takes no lock.
    if not replace then
      select j.id into holder from signalbox.job j
      where j.id = (select k.job_id from signalbox.job_key k where k.task = task and k.key = key);
      if found then return holder; end if;
    end if;

    insert into signalbox.job_key as k (task, key) values (task, key)
    on conflict on constraint job_key_task_key_pk do update set job_id = k.job_id
    returning k.job_id, k.previous_id into newest, previous;
    holder := greatest(
      (select j.id from signalbox.job j where j.id = newest), (select j.id from signalbox.job j where j.id = previous));

    if holder is not null and not replace then return holder; end if;
    if holder is not null then
      -- An update that waits for a claim and then no longer matches keeps its lock, which would hold up the
      -- job's outcome until the caller commits. Failing the block lets go of it.
      begin
        update signalbox.job j
        set payload = payload, run_at = due, priority = coalesce(priority, j.priority), queue = coalesce(queue, j.queue),
            concurrency_key = signalbox.concurrency_key(settings, payload), failures = 0, waits_for = null, trace = trace,
            state = case when waits or j.held or j.behind is not null then 'scheduled' else 'ready' end
        -- One that has been handed off or resumed is past its start, and would not read the new payload afresh.
      where j.id = holder and j.state in ('scheduled', 'ready') and j.first_task is null and j.resumed is null
        returning j.id into strict added;
      exception when no_data_found then
        added := null;
      end;
    end if;
  end if;

  if added is null then
    insert into signalbox.job as j (task, payload, concurrency_key, queue, priority, run_at, key, behind, trace, state, unrouted)
    values (
      task, payload, signalbox.concurrency_key(settings, payload), coalesce(queue, settings ->> 'queue', 'default'),
      coalesce(priority, (settings ->> 'priority')::integer, 0), due, key, holder, trace,
      case when waits or holder is not null then 'scheduled' else 'ready' end,
      case when settings is null then nullif((queue is null)::integer + 2 * (priority is null)::integer, 0) end)
    returning j.id, case j.state when 'ready' then json_build_array(j.queue, j.task, j.priority) end into added, lane;
    if key is not null then
      update signalbox.job_key k set job_id = added, previous_id = holder where k.task = task and k.key = key;
    end if;
  end if;

  if (waits or holder is not null) and signalbox.may_notify('scheduled') then perform pg_notify('signalbox', 'scheduled'); end if;
  if waits or not signalbox.may_notify('jobs') then return added; end if;
  -- A transaction's first job is named by its lane, which saves an idle node the search for it.
  if lane is not null and current_setting('signalbox.announced', true) is distinct from 'on' then
    perform pg_notify('signalbox', 'jobs ' || lane), set_config('signalbox.announced', 'on', true);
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
create function signalbox.add_jobs(options text, payloads text) returns text
language plpgsql security definer set search_path = pg_catalog, pg_temp set jit = off as $$
declare
  runs jsonb := options::jsonb;
  first jsonb := runs -> 0;
  moment timestamptz := clock_timestamp();
  ids text;
  notified bigint;
begin
  if jsonb_array_length(runs) = 1 and strpos(payloads, E'\n') = 0 then
    return signalbox.add_job(first ->> 'task', payloads::json, first ->> 'queue', (first ->> 'priority')::integer,
      (first ->> 'runAt')::timestamptz, first ->> 'key', first ->> 'keyMode' is not distinct from 'replace',
      first ->> 'traceparent');
  end if;

  if not runs @? '$[*].key' then
    with run as materialized (
      select r.task, r.payloads, r.traceparent, coalesce(r."runAt", moment) as run_at,
        c.settings ->> 'concurrencyKey' as key_path, coalesce(r.queue, c.settings ->> 'queue', 'default') as queue,
        coalesce(r.priority, (c.settings ->> 'priority')::integer, 0) as priority,
        case when r."runAt" > moment then 'scheduled' else 'ready' end as state,
        case when c.name is null then nullif((r.queue is null)::integer + 2 * (r.priority is null)::integer, 0) end as unrouted
      from rows from (
        jsonb_to_recordset(runs) as (task text, queue text, priority integer, "runAt" timestamptz, traceparent text),
        string_to_table(payloads, E'\f')
      ) with ordinality as r (task, queue, priority, "runAt", traceparent, payloads, position)
      left join signalbox.catalogue c on c.kind = 'task' and c.name = r.task
      order by r.position
    ), added as (
      insert into signalbox.job (task, payload, concurrency_key, queue, priority, run_at, trace, state, unrouted)
      select task, line::json, case when key_path is null then '' else signalbox.key_at(line::json, key_path) end,
        queue, priority, run_at, traceparent, state, unrouted
      from run, string_to_table(run.payloads, E'\n') as line
      returning id
    )
    select string_agg(id::text, ','), (
      select count(pg_notify('signalbox', topic))
      from (select distinct case state when 'ready' then 'jobs' else state end from run offset 0) as topics (topic)
      where signalbox.may_notify(topic))
    into ids, notified from added;
    return ids;
  end if;

  -- Two batches that share keys would deadlock if each locked them in its own order.
  insert into signalbox.job_key as k (task, key)
  select distinct r.task, r.key from jsonb_to_recordset(runs) as r (task text, key text)
  where r.key is not null order by 1, 2
  on conflict (task, key) do update set job_id = k.job_id;
  return (
    select string_agg(id::text, ',' order by position, number) from (
      select r.position, p.number,
        signalbox.add_job(r.task, p.line::json, r.queue, r.priority, r."runAt", r.key,
          r."keyMode" is not distinct from 'replace', r.traceparent) as id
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
create function signalbox.enqueue(task text, payload jsonb default '{}', options jsonb default '{}') returns bigint
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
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
  return signalbox.add_job(task, body::json, options ->> 'queue', (options ->> 'priority')::integer,
    (options ->> 'runAt')::timestamptz, options ->> 'key', options ->> 'keyMode' is not distinct from 'replace',
    options ->> 'traceparent');
end $$;
