alter table signalbox.job_key add column burst_job_id bigint, add column burst_began_at timestamptz, add column burst_due_at timestamptz;
--> statement-breakpoint
create table signalbox.keyed_write (
  id bigserial primary key,
  writer xid8 not null default pg_current_xact_id(),
  is_first boolean not null,
  task text not null,
  key text not null,
  rule text not null,
  depth integer not null,
  wait_ms double precision,
  max_ms double precision,
  payload json not null
);
--> statement-breakpoint
create index keyed_write_key on signalbox.keyed_write (task, key, id);
--> statement-breakpoint
-- Takes a key's turn until the transaction ends. It writes nothing if the key has a row.
create or replace function signalbox.lock_key(task text, key text) returns void language plpgsql as $$
#variable_conflict use_variable
begin
  insert into signalbox.job_key as k (task, key) values (task, key)
  on conflict on constraint job_key_task_key_pk do update set job_id = k.job_id where false;
end $$;
--> statement-breakpoint
-- The milliseconds of a duration as lib/model/duration.ts reads it, or null for what is none.
create or replace function signalbox.duration_ms(duration jsonb) returns numeric language sql immutable as $$
  select round(case jsonb_typeof(duration) when 'number' then (duration #>> '{}')::numeric when 'string' then (
    select part[1]::numeric * case part[2] when 'ms' then 1 when 's' then 1e3 when 'm' then 6e4 when 'h' then 36e5 else 864e5 end
    from regexp_match(btrim(duration #>> '{}'), '^([0-9]{1,15}(?:[.][0-9]{1,9})?) ?(ms|s|m|h|d)$') as part) end)
$$;
--> statement-breakpoint
-- What is wrong with the `debounce` of an enqueue's options, or null. lib/model/jobs/job-request.ts has the same rules.
create or replace function signalbox.debounce_fault(options jsonb) returns text language plpgsql immutable as $$
declare
  debounce jsonb := options -> 'debounce';
  wait_ms numeric := signalbox.duration_ms(debounce -> 'wait');
  max_ms numeric := signalbox.duration_ms(debounce -> 'max');
  expected constant text := 'expected a duration from 1 ms to 30 d, such as "5s", or milliseconds';
begin
  if jsonb_typeof(debounce) <> 'object' then return 'expected an object such as {"wait": "5s", "max": "1m"}'; end if;
  return case
    when debounce - 'wait' - 'max' <> '{}' then 'unknown key. Known keys: wait, max'
    when (wait_ms between 1 and 30 * 864e5) is not true then 'wait: ' || expected
    when debounce ->> 'max' is not null and (max_ms between 1 and 30 * 864e5) is not true then 'max: ' || expected
    when max_ms < wait_ms then 'max: cannot be less than wait'
    when options ->> 'key' is null then 'needs a key'
    when options ->> 'runAt' is not null then 'cannot go with runAt, since it sets the due time itself'
    when options ->> 'keyMode' = 'keep' then 'cannot go with keyMode "keep", since it replaces the waiting job''s payload'
  end;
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
        update signalbox.live_job j
        set payload = job.payloads[1], run_at = job.run_at, priority = coalesce(job.priority, j.priority),
            queue = coalesce(job.queue, j.queue), failures = 0, waits_for = null, trace = job.trace, tags = job.tags,
            concurrency_key = (select signalbox.concurrency_key(r.settings, job.payloads[1]) from signalbox.task_route(job.task) r),
            -- A job that takes a rule's write is that rule's from then on.
            rule = coalesce(job.rule, j.rule), name = coalesce(job.name, j.name), depth = coalesce(job.depth, j.depth),
            held = job.held or j.held and job.rule is null,
            state = case when waits or job.held or j.held and job.rule is null or j.behind is not null then 'scheduled' else 'ready' end
        -- One that has been handed off or resumed is past its start, and would not read the new payload afresh.
        where j.id = holder and j.state in ('scheduled', 'ready') and j.first_task is null and j.resumed is null
        returning j.id into strict added;
        insert into signalbox.stale_words (segment) values (signalbox.word_segment(added));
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
    perform pg_notify('signalbox', 'jobs ' || json_build_array(r.queue, job.task, r.priority, job.run_at)),
      set_config('signalbox.announced', 'on', true)
    from signalbox.task_route(job.task, job.queue, job.priority) r;
  else
    perform pg_notify('signalbox', 'jobs');
  end if;
  return added;
end $$;
--> statement-breakpoint
-- Adds a job as `replace` does, due `wait_ms` from now, but no later than `max_ms` after the first enqueue of its burst.
-- A burst lasts while its job keeps the due time that it was given here, so a retry, a snooze or a `runAt` ends it.
create or replace function signalbox.debounce_job(job signalbox.new_job, wait_ms float8, max_ms float8) returns bigint
language plpgsql set enable_seqscan = off set enable_bitmapscan = off set jit = off as $$
#variable_conflict use_variable
declare
  burst record;
  moment timestamptz;
  afresh timestamptz;
  began timestamptz;
  due timestamptz;
  added bigint;
begin
  perform signalbox.lock_key(job.task, job.key);
  moment := clock_timestamp();
  afresh := moment + wait_ms * interval '1 ms';
  select j.id, j.run_at, k.burst_began_at as began, k.burst_due_at as due,
    j.run_at < k.burst_due_at and j.run_at <= moment and j.failures = 0 and j.waits_for is null as hurried
  into burst from signalbox.job_key k, lateral (select * from signalbox.live_job where id = k.burst_job_id offset 0) as j
  where k.task = job.task and k.key = job.key;

  if burst.hurried then
    -- "Run now" stands.
    began := burst.began;
    due := burst.due;
    job.run_at := burst.run_at;
  else
    began := case when burst.run_at = burst.due then burst.began else moment end;
    due := least(afresh, began + max_ms * interval '1 ms');
    job.run_at := due;
  end if;

  added := signalbox.add_job(job, true);
  -- Only `add_job` can tell that the burst's job has started, and then its successor begins a new one.
  if added <> burst.id and job.run_at <> afresh then
    began := moment;
    due := afresh;
    update signalbox.live_job j set run_at = due, state = 'scheduled' where j.id = added;
  end if;
  update signalbox.job_key k
  set burst_job_id = added, burst_began_at = case when added = burst.id then began else moment end, burst_due_at = due
  where k.task = job.task and k.key = job.key;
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
  if jsonb_array_length(runs) = 1 and strpos(payloads, E'\n') = 0 and not first ? 'debounce' then
    return signalbox.add_job(signalbox.job_of(first ->> 'task', payloads::json, first ->> 'queue',
      (first ->> 'priority')::integer, (first ->> 'runAt')::timestamptz, first ->> 'key', first ->> 'traceparent',
      tags => first -> 'tags'),
      first ->> 'keyMode' is not distinct from 'replace');
  end if;

  if not runs @? '$[*].key' then
    ids := signalbox.insert_jobs(array(
      select signalbox.job_of(r.task, queue => r.queue, priority => r.priority, run_at => coalesce(r."runAt", moment),
        trace => r.traceparent, tags => r.tags, payloads => string_to_array(r.payloads, E'\n')::json[])
      from rows from (
        jsonb_to_recordset(runs) as (task text, queue text, priority integer, "runAt" timestamptz, traceparent text, tags jsonb),
        string_to_table(payloads, E'\f')
      ) with ordinality as r (task, queue, priority, "runAt", traceparent, tags, payloads, position)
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
      select r.position, p.number, case when r.debounce is null then
        signalbox.add_job(signalbox.job_of(r.task, p.line::json, r.queue, r.priority, r."runAt", r.key, r.traceparent, tags => r.tags),
          r."keyMode" is not distinct from 'replace')
      else
        signalbox.debounce_job(signalbox.job_of(r.task, p.line::json, r.queue, r.priority, null, r.key, r.traceparent, tags => r.tags),
          (r.debounce ->> 'wait')::float8, (r.debounce ->> 'max')::float8)
      end as id
      from rows from (
        jsonb_to_recordset(runs)
          as (task text, queue text, priority integer, "runAt" timestamptz, key text, "keyMode" text, traceparent text, tags jsonb,
            debounce jsonb),
        string_to_table(payloads, E'\f')
      ) with ordinality as r (task, queue, priority, "runAt", key, "keyMode", traceparent, tags, debounce, payloads, position),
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
  job signalbox.new_job;
begin
  if task is null or length(task) not between 1 and 200 then
    fault := 'task: expected a name of 1 to 200 characters';
  elsif not signalbox.is_utf8(concat(task, body, options)) then
    fault := 'the task, the payload or the options hold text that is not UTF-8. Convert it first';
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
        when option.key not in ('queue', 'priority', 'runAt', 'key', 'keyMode', 'debounce', 'tags', 'traceparent')
          then 'unknown key. Known keys: queue, priority, runAt, key, keyMode, debounce, tags, traceparent'
        when option.type = 'null' then null
        when option.key in ('queue', 'key') and (option.type <> 'string' or length(option.text) not between 1 and 200)
          then 'expected a string of 1 to 200 characters'
        when option.key = 'debounce' then signalbox.debounce_fault(options)
        when option.key = 'tags' then signalbox.tags_fault(options -> 'tags')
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
  job := signalbox.job_of(task, body::json, options ->> 'queue', (options ->> 'priority')::integer,
    (options ->> 'runAt')::timestamptz, options ->> 'key', options ->> 'traceparent',
    tags => case when options ->> 'tags' is not null then (select jsonb_object_agg(key, value) from jsonb_each_text(options -> 'tags')) end);
  if options ->> 'debounce' is not null then
    return signalbox.debounce_job(job, signalbox.duration_ms(options #> '{debounce,wait}'), signalbox.duration_ms(options #> '{debounce,max}'));
  end if;
  return signalbox.add_job(job, options ->> 'keyMode' is not distinct from 'replace');
end $$;
--> statement-breakpoint
-- Gives each of these keys' jobs the newest of its rows of `keyed_write`, and removes them. Every caller takes the keys in
-- one order. If one is not to be had within `patience_ms` it does nothing, and returns false.
create or replace function signalbox.merge_writes(tasks text[], keys text[], patience_ms integer) returns boolean
language plpgsql set enable_seqscan = off set enable_bitmapscan = off set jit = off set lock_timeout = 0 as $$
declare
  held_rules text[] := array(select name from signalbox.rule where state = 'held');
  next record;
  newest signalbox.keyed_write;
  job signalbox.new_job;
begin
  -- The function's own setting puts the caller's back.
  perform set_config('lock_timeout', patience_ms::text, true);
  for next in select * from unnest(tasks, keys) as k (task, key) order by 1, 2 loop
    perform signalbox.lock_key(next.task, next.key);
    select * into newest from signalbox.keyed_write w where w.task = next.task and w.key >= next.key and w.key <= next.key
    order by w.key desc, w.id desc limit 1;
    continue when not found;
    delete from signalbox.keyed_write w where w.task = next.task and w.key = next.key and w.id + 0 <= newest.id;
    job := signalbox.job_of(newest.task, newest.payload, key => newest.key, held => newest.rule = any (held_rules),
      name => 'ASYNC: ' || newest.rule, rule => newest.rule, depth => newest.depth);
    job.id := case when newest.wait_ms is null then signalbox.add_job(job, true)
      else signalbox.debounce_job(job, newest.wait_ms, newest.max_ms) end;
  end loop;
  return true;
-- A lock timeout that fires just as the lock is granted is reported as a cancel.
exception when lock_not_available or deadlock_detected or query_canceled then
  return false;
end $$;
--> statement-breakpoint
-- A deferred trigger on a transaction's first row of `keyed_write`. Above `read committed`, meeting another writer's job
-- would fail the transaction, so its rows are left for a node.
create or replace function signalbox.merge_on_commit() returns trigger
language plpgsql security definer set search_path = pg_catalog, pg_temp set enable_seqscan = off set jit = off as $$
begin
  perform set_config('signalbox.merging', 'off', true);
  if current_setting('transaction_isolation') = 'read committed' then
    perform signalbox.merge_writes(array_agg(task), array_agg(key), 100)
    from (select distinct w.task, w.key from signalbox.keyed_write w where w.id >= new.id and w.writer = new.writer) as own;
  end if;
  return null;
end $$;
--> statement-breakpoint
-- What the trigger of a rule with a `key` calls. Taking the key's turn here would deadlock two writers that meet the same
-- keys in another order, and a statement that met one key in many rows would rewrite its job for each. So the write is
-- only noted, and `merge_on_commit` makes the jobs.
create or replace function signalbox.enqueue_keyed_rule_job(
  rule_name text, task_name text, is_held boolean, chain_depth integer, job_payload json, job_key text, wait_ms float8, max_ms float8
) returns void
language plpgsql as $$
declare
  is_first boolean := current_setting('signalbox.merging', true) is distinct from 'on';
begin
  if chain_depth > 10 or not signalbox.is_utf8(job_payload::text) or job_key is null and wait_ms is null then
    perform signalbox.enqueue_rule_job(rule_name, task_name, is_held, chain_depth, job_payload);
  elsif job_key is null then
    -- It waits too, so that it does not overtake the jobs of earlier writes.
    perform signalbox.insert_jobs(array[signalbox.job_of(task_name, job_payload, held => is_held,
      run_at => clock_timestamp() + wait_ms * interval '1 ms', name => 'ASYNC: ' || rule_name, rule => rule_name, depth => chain_depth)]);
    if signalbox.may_notify('scheduled') then perform pg_notify('signalbox', 'scheduled'); end if;
  else
    if job_key = '' or length(job_key) > 200 or not signalbox.is_utf8(job_key) then
      job_key := case when signalbox.is_utf8(left(job_key, 160)) then left(job_key, 160) else '' end || md5(job_key);
    end if;
    if is_first then perform set_config('signalbox.merging', 'on', true); end if;
    insert into signalbox.keyed_write (is_first, task, key, rule, depth, wait_ms, max_ms, payload)
    values (is_first, task_name, job_key, rule_name, chain_depth, wait_ms, max_ms, job_payload);
  end if;
end $$;
--> statement-breakpoint
-- As `report_rule_error`, for a rule's `key`.
create or replace function signalbox.report_key_error(rule_name text, error_message text) returns void
language plpgsql as $$
begin
  if exists (select from signalbox.rule_error e where e.rule = rule_name and e.at > now() - interval '10 seconds') then
    return;
  end if;
  if not pg_try_advisory_xact_lock(hashtext('signalbox.rule_error'), hashtext(rule_name)) then return; end if;
  insert into signalbox.rule_error (rule, at, code, message) values (rule_name, clock_timestamp(), 'key', left(error_message, 1000));
  raise warning 'Rule "%" made a job with no key, because its key failed: %', rule_name, left(error_message, 1000);
end $$;
--> statement-breakpoint
-- As `keyed_jobs`, for a task with a rate limit on each key. Any number of its keys may be waiting for their windows, so
-- it walks none: it looks only at those that the node names, at one priority. `keys` and `named` are as
-- lib/engine/store/claim/claim.ts describes them. Run it by indexes alone.
create or replace function signalbox.rated_jobs(
  queue text, task text, keys jsonb, taken jsonb, want integer,
  out jobs tid[], out named json
) language plpgsql stable as $$
#variable_conflict use_variable
declare
  key_limit integer := keys ->> 'limit';
  most integer := keys #>> '{rate,max}';
  level integer := keys #>> '{rate,priority}';
  window_start timestamptz := statement_timestamp() - (keys #>> '{rate,per}')::float8 * interval '1 ms';
begin
  with looked as materialized (
    select k.key, k.step, head.job is not null as waits, most - coalesce(uses.count, 0) as starts, uses.first, uses.unsettled,
      case when key_limit = 1 and usage.first_id is not null and usage.first_is_ready_in is distinct from queue then 0
        else key_limit - usage.claimed - coalesce((taken ->> k.key)::integer, 0) end as places,
      case when key_limit = 1 then usage.first_row end as first_row
    from jsonb_array_elements_text(keys #> '{rate,names}') with ordinality as k (key, step)
    left join lateral (
      select j.ctid as job from signalbox.live_job j
      where j.state = 'ready' and j.queue = queue and j.task = task and j.priority = level
        and j.concurrency_key >= k.key and j.concurrency_key <= k.key and j.concurrency_key <> ''
      order by j.concurrency_key, j.run_at, j.id limit 1) as head on true
    left join lateral (
      select * from signalbox.key_usage(task, k.key) where key_limit is not null and head.job is not null offset 0) as usage on true,
    -- They count as in `limit_usage`.
    lateral (
      select sum(count)::integer as count, min(started_by) as first, bool_or(started_by is null) as unsettled from (
        select u.count, u.started_by from signalbox.rate_use u
        where u.kind = 'key of ' || task and u.name = k.key and u.started_by > window_start and u.count > 0
        union all
        select u.count, null from signalbox.rate_use u
        where u.kind = 'key of ' || task and u.name = k.key and u.started_by is null
          and signalbox.lease_end(u.node_id) > window_start) as each_use) as uses
  ), open as (
    -- Keys are served in turn, so the nth can be given no more than an nth of what is wanted.
    select key, step, first_row, least(starts, places, 1 + want / row_number() over (order by step)) as share
    from looked where waits and least(starts, places) > 0
  ), in_turn as (
    select j.job from open, unnest(case when first_row is not null then array[first_row] else array(
      select j.ctid from signalbox.live_job j
      where j.state = 'ready' and j.queue = queue and j.task = task and j.priority = level
        and j.concurrency_key >= open.key and j.concurrency_key <= open.key and j.concurrency_key <> ''
      order by j.concurrency_key, j.run_at, j.id limit open.share) end) with ordinality as j (job, turn)
    order by j.turn, open.step)
  select coalesce(array_agg(job), '{}'),
    (select coalesce(json_agg(json_build_object('key', l.key, 'waits', waits, 'starts', starts, 'places', places,
      'freesInMs', date_part('epoch', first - window_start) * 1000, 'unsettled', unsettled is true) order by step), '[]') from looked l)
  into jobs, named from in_turn;
end $$;
--> statement-breakpoint
-- The first half of a claim: chooses the jobs that `lanes` ask for, as far as `limits` and keys allow, and locks them.
-- lib/engine/store/claim/claim.ts describes both, and the `report`. A node without its lease gets none, and one that is
-- held for its `environment` only those of `foreground` tasks. Run it by indexes alone.
create or replace function signalbox.pick_jobs(
  node bigint, claim bigint, environment text, lanes jsonb, limits jsonb, foreground text[],
  out plain tid[], out others tid[], out report json
) language plpgsql as $$
#variable_conflict use_variable
declare
  -- Of payloads, as they are stored. The job that passes it is the last.
  bytes_left bigint := 4 * 2 ^ 20;
  held boolean := signalbox.is_held(environment);
  may_limit boolean := false;
  room integer[];
  frees_in_ms float8[];
  spent integer[] := array_fill(0, array[jsonb_array_length(limits)]);
  lane record;
  wanted integer;
  under integer;
  open_jobs tid[];
  walk record;
  taken jsonb;
  named json;
  keyed_tasks text[] := '{}';
  picked record;
  keyed json[] := '{}';
  rated json[] := '{}';
begin
  if (signalbox.lease_end(node) > now()) is not true then return; end if;
  if limits <> '[]' or lanes @? '$[*].keys' then may_limit := signalbox.lock_limits(); end if;
  if may_limit and limits <> '[]' then
    select array_agg((limits -> (u.number::integer - 1) ->> 'max')::integer - u.used), array_agg(u.frees_in_ms)
    into room, frees_in_ms from (select * from signalbox.limit_usage(limits, foreground) order by number) as u;
  end if;

  for lane in
    select * from jsonb_to_recordset(lanes) as l (queue text, task text, count integer, look integer, "worstPriority" integer,
      priority integer, "runAt" timestamptz, id bigint, batched boolean, limits integer[], keys jsonb)
  loop
    exit when bytes_left <= 0;
    continue when held and lane.task <> all (foreground) or not may_limit and (lane.limits <> '{}' or lane.keys is not null);
    wanted := lane.count;
    foreach under in array lane.limits loop
      wanted := greatest(0, least(wanted, room[under] - spent[under]));
    end loop;

    open_jobs := null;
    if lane.keys is not null then
      -- A task's keys hold in every queue, and what this claim has picked does not count as claimed yet.
      taken := null;
      if lane.task = any (keyed_tasks) then
        select jsonb_object_agg(key, jobs) into taken from (
          select j.concurrency_key as key, count(*) as jobs from signalbox.live_job j
          where j.ctid = any (others) and j.task is not distinct from lane.task group by 1) as by_key;
      end if;
      keyed_tasks := keyed_tasks || lane.task;
      if lane.keys ? 'rate' then
        select * into open_jobs, named from signalbox.rated_jobs(lane.queue, lane.task, lane.keys, taken, wanted);
        if (lane.keys #>> '{rate,priority}')::integer > lane."worstPriority" then wanted := 0; end if;
      else
        walk := signalbox.keyed_jobs(lane.queue, lane.task, lane.priority, lane.keys, taken, wanted + lane.look);
        open_jobs := walk.jobs;
        if walk.priority > lane."worstPriority" then wanted := 0; end if;
      end if;
    end if;

    select array_agg(ctid) filter (where batched) as plain, array_agg(ctid) filter (where not batched) as others,
      count(*)::integer as count, coalesce(sum(bytes), 0) as bytes into picked
    from (
      -- A larger payload is compressed in a row of its own, and would not be in a batch.
      select ctid, bytes, is_plain and bytes <= 2000 as batched, sum(bytes) over (rows unbounded preceding) - bytes as bytes_before
      from (
        select * from (
          select j.ctid, lane.batched and signalbox.is_plain(j) as is_plain,
            signalbox.payload_weight(coalesce(j.step_payload, j.payload)) as bytes
          from signalbox.live_job j
          where open_jobs is null and j.state = 'ready' and j.queue = lane.queue and j.task = lane.task
            and (j.priority, j.run_at, j.id) >= (lane.priority, lane."runAt", lane.id) and j.priority <= lane."worstPriority"
          order by j.priority, j.run_at, j.id limit wanted for update skip locked) as in_order
        union all
        select * from (
          select j.ctid, false, signalbox.payload_weight(coalesce(j.step_payload, j.payload)) from signalbox.live_job j
          where j.ctid = any (open_jobs[:wanted]) and j.state is not distinct from 'ready' for update skip locked) as by_key) as locked) as weighed
    where bytes_before < bytes_left;

    plain := plain || picked.plain;
    others := others || picked.others;
    bytes_left := bytes_left - picked.bytes;
    foreach under in array lane.limits loop
      spent[under] := spent[under] + picked.count;
    end loop;
    if lane.keys ? 'rate' then
      with started as (
        select j.id, j.concurrency_key as key from signalbox.live_job j where j.ctid = any (picked.others)
      ), counted as (
        insert into signalbox.rate_use as u (claim, kind, name, count, node_id)
        select claim, 'key of ' || lane.task, key, count(*), node from started group by key
        on conflict on constraint rate_use_claim_kind_name_pk do update set count = u.count + excluded.count)
      select rated || json_build_object('queue', lane.queue, 'task', lane.task, 'priority', lane.keys #> '{rate,priority}',
        'named', named, 'keyOf', coalesce(json_object_agg(id, key), '{}')) into rated from started;
    elsif lane.keys is not null then
      keyed := keyed || json_build_object('queue', lane.queue, 'task', lane.task, 'open', cardinality(open_jobs) - picked.count,
        'priority', walk.priority, 'more', walk.more, 'stop', walk.stop, 'after', walk.job_keys[picked.count]);
    end if;
  end loop;

  if limits @? '$[*].per' then
    insert into signalbox.rate_use (claim, kind, name, count, node_id)
    select claim, l ->> 'kind', l ->> 'name', spent[number], node
    from jsonb_array_elements(limits) with ordinality as rates (l, number) where l ? 'per' and spent[number] > 0;
  end if;
  report := json_build_object('room', room, 'spent', spent, 'freesInMs', frees_in_ms, 'keyed', keyed, 'rated', rated,
    'full', bytes_left <= 0);
end $$;
--> statement-breakpoint
create constraint trigger merge_on_commit after insert on signalbox.keyed_write deferrable initially deferred
  for each row when (new.is_first) execute function signalbox.merge_on_commit();
