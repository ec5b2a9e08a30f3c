create table signalbox.job_batch (
  id bigserial, claimed_at timestamptz not null, priority integer not null, name text, depth smallint,
  ids bigint[] not null, created_at timestamptz[] not null, run_at timestamptz[] not null, tags jsonb[] not null,
  traces text[] not null, offsets integer[] not null, payloads bytea not null,
  constraint job_batch_pkey primary key (id, claimed_at)
) partition by range (claimed_at);
--> statement-breakpoint
-- Compressing them would take longer than all the rest of a claim.
alter table signalbox.job_batch alter ids set storage external, alter created_at set storage external,
  alter run_at set storage external, alter tags set storage external, alter traces set storage external,
  alter offsets set storage external, alter payloads set storage external;
--> statement-breakpoint
create table signalbox.job_claim (
  batch_id bigint not null, claimed_at timestamptz not null, queue text not null, task text not null, rule text,
  first_id bigint not null, last_id bigint not null,
  claim bigint not null, node_id bigint not null, open int4multirange not null,
  constraint job_claim_pkey primary key (batch_id)
) with (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 2000, autovacuum_vacuum_cost_delay = 0, vacuum_truncate = false);
--> statement-breakpoint
create index job_claim_by_claim on signalbox.job_claim (node_id, claim);
--> statement-breakpoint
create table signalbox.job_run (
  batch_id bigint not null, claimed_at timestamptz not null, queue text not null, task text not null, rule text,
  first_id bigint not null, last_id bigint not null,
  block bigint not null, node text not null, worker text not null, tick timestamptz not null, first_place integer not null,
  started integer[] not null, finished integer[] not null, results json[] not null,
  constraint job_run_pkey primary key (batch_id, first_place, claimed_at)
) partition by range (claimed_at);
--> statement-breakpoint
alter table signalbox.job_run alter started set storage external, alter finished set storage external,
  alter results set storage external;
--> statement-breakpoint
create index job_run_block on signalbox.job_run (block, first_id, last_id);
--> statement-breakpoint
create index job_run_tick on signalbox.job_run (tick);
--> statement-breakpoint
create index job_run_task on signalbox.job_run (task, tick);
--> statement-breakpoint
create index job_run_rule on signalbox.job_run (rule, tick) where rule is not null;
--> statement-breakpoint
-- A search reads every row, which is quickest if they are whole and not compressed.
create table signalbox.job_words (segment bigint primary key, unread bigint[] not null, tags text not null, words text not null)
  with (toast_tuple_target = 8160);
--> statement-breakpoint
alter table signalbox.job_words alter tags set storage external, alter words set storage external;
--> statement-breakpoint
create table signalbox.stale_words (id bigserial primary key, segment bigint not null, shrunk boolean not null default false);
--> statement-breakpoint
create table signalbox.words_progress (
  single boolean primary key default true, next_segment bigint not null, redaction text not null);
--> statement-breakpoint
insert into signalbox.words_progress (next_segment, redaction) values (0, '');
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
    perform pg_advisory_xact_lock(hashtext('signalbox.partitions'));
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
--> statement-breakpoint
select signalbox.make_history_partitions(now()), signalbox.make_history_partitions(now() + interval '24 hours');
--> statement-breakpoint
-- One job to each of `payloads`. `job_of` makes one.
create type signalbox.new_job as (
  task text, payloads json[], queue text, priority integer, run_at timestamptz, key text, trace text, id bigint,
  behind bigint, concurrency_key text, held boolean, name text, first_task text, rule text, depth integer,
  delivery_id bigint, parent_id bigint, rerun_of bigint, item_of bigint, item_position integer, item_stage integer, tags jsonb
);
--> statement-breakpoint
alter table signalbox.job rename to live_job;
--> statement-breakpoint
drop index signalbox.job_key_order, signalbox.job_claimed;
--> statement-breakpoint
alter table signalbox.live_job rename constraint job_pkey to live_job_pkey;
--> statement-breakpoint
-- For an enqueue that is waiting for the table, and goes on with the text that its function had before.
create view signalbox.job as select * from signalbox.live_job;
--> statement-breakpoint
drop function signalbox.lanes, signalbox.keyed_jobs, signalbox.key_usage;
--> statement-breakpoint
-- The ids of a batch lie in one block, so a job is found by reading the batches of its block. It is inlined.
create or replace function signalbox.id_block(id bigint) returns bigint language sql immutable as $$
  select id >> 14
$$;
--> statement-breakpoint
-- The jobs of a segment share a row of the search index. lib/engine/store/search/segments.ts has the same size. It is inlined.
create or replace function signalbox.word_segment(id bigint) returns bigint language sql immutable as $$
  select id >> 7
$$;
--> statement-breakpoint
-- A time in microseconds since 1970, which is quicker to write and to read than its text. It is inlined.
create or replace function signalbox.due_us(run_at timestamptz) returns bigint language sql stable as $$
  select (greatest(least(date_part('epoch', run_at), 9e12), -9e12) * 1000000)::bigint
$$;
--> statement-breakpoint
-- When a node's lease ends. Its row is rewritten several times a second, and an old transaction keeps every version.
-- Read backwards, the index gives the newest first.
create or replace function signalbox.lease_end(node bigint) returns timestamptz language plpgsql stable as $$
begin
  return (select n.lease_until from signalbox.node n where n.id between node and node order by n.id desc limit 1);
end $$;
--> statement-breakpoint
-- The ranges of claims under which each node may hold jobs. An old transaction keeps an index entry for every job that a
-- node has ever held, and a read by these ranges steps over none of those. It keeps every version of a node's row too, so
-- the nodes are read backwards, one by one, as in `lease_end`.
create or replace function signalbox.open_claims() returns table (node_id bigint, first_claim bigint, last_claim bigint)
language plpgsql stable rows 1 set enable_seqscan = off set enable_sort = off set enable_bitmapscan = off set jit = off as $$
begin
  return query
  with recursive nodes as (
    (select n.id, n.open_claims from signalbox.node n order by n.id desc limit 1)
    union all
    select next.* from nodes,
      lateral (select n.id, n.open_claims from signalbox.node n where n.id < nodes.id order by n.id desc limit 1) as next)
  select nodes.id, lower(claims), coalesce(upper(claims) - 1, 9223372036854775807) from nodes, unnest(nodes.open_claims) as claims;
end $$;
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
  item_of bigint default null, item_position integer default null, item_stage integer default null,
  tags jsonb default null
) returns signalbox.new_job language sql as $$
  select row(task, coalesce(payloads, array[payload]), queue, priority, coalesce(run_at, clock_timestamp()), key, trace, id, behind,
    concurrency_key, held, name, first_task, rule, depth, delivery_id, parent_id, rerun_of, item_of, item_position,
    item_stage, tags)::signalbox.new_job
$$;
--> statement-breakpoint
-- What is wrong with a job's tags, if anything. lib/model/jobs/tags.ts has the same rules.
create or replace function signalbox.tags_fault(tags jsonb) returns text language plpgsql immutable as $$
declare
  tag record;
  count integer;
begin
  if jsonb_typeof(tags) <> 'object' then return 'expected an object of names and values, such as {"order": "77123"}'; end if;
  count := (select count(*) from jsonb_object_keys(tags));
  if count > 20 then return format('%s tags are past the limit of 20 on a job', count); end if;
  for tag in select key, jsonb_typeof(value) as type, value #>> '{}' as text from jsonb_each(tags) loop
    if length(tag.key) not between 1 and 64 or strpos(tag.key, ':') > 0 then
      return format('the name "%s" must have 1 to 64 characters, and no colon', left(tag.key, 70));
    elsif tag.type not in ('string', 'number', 'boolean') or length(tag.text) not between 1 and 200 then
      return format('the value of "%s" must be a string of 1 to 200 characters, a number or a boolean', tag.key);
    end if;
  end loop;
  return null;
end $$;
--> statement-breakpoint
-- A SQL_ASCII database stores any bytes, but sends a node only UTF-8. One job with others would fail every claim that
-- met it. This is inlined, so a UTF8 database never works out the value.
create or replace function signalbox.is_utf8(value text) returns boolean language sql stable as $$
  select pg_catalog.getdatabaseencoding() = 'UTF8' or value ~ (
    E'^(?:[\\x01-\\x7f]|(?:[\\xc2-\\xdf]|\\xe0[\\xa0-\\xbf]|\\xed[\\x80-\\x9f]|[\\xe1-\\xec\\xee\\xef][\\x80-\\xbf]'
    '|(?:\\xf0[\\x90-\\xbf]|\\xf4[\\x80-\\x8f]|[\\xf1-\\xf3][\\x80-\\xbf])[\\x80-\\xbf])[\\x80-\\xbf])*$')
$$;
--> statement-breakpoint
-- The value at a dotted path in a payload, as a concurrency key. Jobs that lack it share one key.
create or replace function signalbox.key_at(payload json, path text) returns text
language plpgsql immutable set standard_conforming_strings = on as $$
declare
  value text;
begin
  begin
    value := payload #>> string_to_array(path, '.');
  exception when untranslatable_character or invalid_text_representation then
    -- No JSON function can take apart a value that holds \u0000, or half a surrogate pair.
    value := regexp_replace(payload::text, '\\u(0000|d[89a-f]..)', '\\ufffd', 'gi')::json #>> string_to_array(path, '.');
  end;
  if length(value) > 200 then
    -- A SQL_ASCII database counts bytes, and may cut a character in two.
    return case when signalbox.is_utf8(left(value, 160)) then left(value, 160) else '' end || md5(value);
  end if;
  return coalesce(nullif(value, ''), '(none)');
end $$;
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
    insert into signalbox.live_job (id, task, payload, concurrency_key, queue, priority, unrouted, run_at, state, held,
      key, behind, trace, name, first_task, rule, depth, delivery_id, parent_id, rerun_of, item_of, item_position, item_stage, tags)
    select one.id, one.task, one.payloads[1], coalesce(one.concurrency_key, signalbox.concurrency_key(r.settings, one.payloads[1])),
      r.queue, r.priority, r.unrouted, one.run_at, signalbox.first_state(one.held, one.behind, one.run_at), one.held,
      one.key, one.behind, one.trace, one.name, one.first_task, one.rule, one.depth, one.delivery_id, one.parent_id,
      one.rerun_of, one.item_of, one.item_position, one.item_stage, one.tags
    from signalbox.task_route(one.task, one.queue, one.priority) as r;
    return array[one.id];
  end if;

  with added as (
    insert into signalbox.live_job (id, task, payload, concurrency_key, queue, priority, unrouted, run_at, state, held,
      key, behind, trace, name, first_task, rule, depth, delivery_id, parent_id, rerun_of, item_of, item_position, item_stage, tags)
    select coalesce(id, nextval('signalbox.job_id_seq')), task, payload,
      coalesce(concurrency_key, signalbox.concurrency_key(settings, payload)), routed_queue, routed_priority, unrouted,
      run_at, state, held, key, behind, trace, name, first_task, rule, depth, delivery_id, parent_id, rerun_of, item_of,
      item_position, item_stage, tags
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
-- The id of a job that is unfinished now, or else null. At `repeatable read` and above a query may show a job that
-- has finished since the transaction began. Only the primary key knows better, so it is tried with a row that is undone.
create or replace function signalbox.unfinished_job(job_id bigint) returns bigint language plpgsql strict as $$
begin
  if not exists (select from signalbox.live_job j where j.id = job_id) then return null; end if;
  if current_setting('transaction_isolation') = 'read committed' then return job_id; end if;
  begin
    insert into signalbox.live_job (id, state, task, queue, payload) values (job_id, 'scheduled', '', '', 'null');
    raise no_data_found;
  exception
    when unique_violation then return job_id;
    when no_data_found then return null;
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
            state = case when waits or j.held or j.behind is not null then 'scheduled' else 'ready' end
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
      select r.position, p.number,
        signalbox.add_job(signalbox.job_of(r.task, p.line::json, r.queue, r.priority, r."runAt", r.key, r.traceparent, tags => r.tags),
          r."keyMode" is not distinct from 'replace') as id
      from rows from (
        jsonb_to_recordset(runs)
          as (task text, queue text, priority integer, "runAt" timestamptz, key text, "keyMode" text, traceparent text, tags jsonb),
        string_to_table(payloads, E'\f')
      ) with ordinality as r (task, queue, priority, "runAt", key, "keyMode", traceparent, tags, payloads, position),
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
        when option.key not in ('queue', 'priority', 'runAt', 'key', 'keyMode', 'tags', 'traceparent')
          then 'unknown key. Known keys: queue, priority, runAt, key, keyMode, tags, traceparent'
        when option.type = 'null' then null
        when option.key in ('queue', 'key') and (option.type <> 'string' or length(option.text) not between 1 and 200)
          then 'expected a string of 1 to 200 characters'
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
  return signalbox.add_job(signalbox.job_of(task, body::json, options ->> 'queue', (options ->> 'priority')::integer,
    (options ->> 'runAt')::timestamptz, options ->> 'key', options ->> 'traceparent',
    tags => case when options ->> 'tags' is not null then (select jsonb_object_agg(key, value) from jsonb_each_text(options -> 'tags')) end),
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
  fault json;
begin
  if not signalbox.is_utf8(job_payload::text) then
    job_payload := regexp_replace(job_payload::text, E'[^\\x01-\\x7f]', '?', 'g');
    fault := json_build_object('name', 'RuleEncodingError', 'code', 'rule-encoding', 'message', format(
      'Rule "%s" was not run: the row holds text that is not UTF-8. This payload has "?" for each byte outside ASCII. '
      'Convert the text, or leave its column out of the rule''s select.', rule_name));
  elsif chain_depth > 10 then
    fault := json_build_object('name', 'RuleChainError', 'code', 'rule-depth', 'message', format(
      'Rule "%s" was not run: a chain of rules stops at depth 10. Rules are probably firing each other in a '
      'circle; give one of them a condition or columns.', rule_name));
  end if;
  if fault is not null then
    perform signalbox.make_history_partitions(now());
    insert into signalbox.job_history
      (id, finished_at, run_at, created_at, priority, attempts, retention, state, task, queue, payload, name, rule, depth, error)
    select nextval('signalbox.job_id_seq'), now(), now(), now(), r.priority, 0, 'failed', 'failed', task_name, r.queue,
      job_payload, 'ASYNC: ' || rule_name, rule_name, chain_depth, fault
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
  select j.rule, j.depth into rule_name, chain_depth from signalbox.live_job j where j.id = fan.job_id;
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
  perform set_config('synchronous_commit', 'off', true), pg_advisory_xact_lock(hashtext('signalbox.writes'));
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
-- Claims the write at the head of the queue, under the lock of all claims with limits. Its actor's last write
-- is out of the way from its commit on, which its caller hears of before its job has ended.
create or replace function signalbox.claim_write(node bigint, claim bigint) returns setof signalbox.live_job
language plpgsql set enable_seqscan = off set enable_bitmapscan = off set enable_sort = off set jit = off as $$
#variable_conflict use_variable
declare
  head bigint;
  actor text;
begin
  if not pg_try_advisory_xact_lock(hashtext('signalbox.limits')) then return; end if;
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
-- How many jobs of a concurrency key are claimed, and which is first in its order of enqueue. A job that waits
-- for a retry, or to run again after a loss, keeps its place in that order. One that is not yet due for the first time
-- has none.
-- The sends to one destination have no order, or under `concurrency: 1` one that waits for a retry would hold up the rest.
-- It is inlined, so run it by indexes alone.
create or replace function signalbox.key_usage(task text, key text)
returns table (claimed integer, first_id bigint, first_is_ready_in text, first_row tid) language sql stable as $$
  select (select count(*)::integer from signalbox.live_job j
      where j.task = $1 and j.concurrency_key = $2 and j.concurrency_key <> '' and j.node_id is not null),
    first.id, first.ready_in, first.ctid
  from (select) as one left join lateral (
    select j.id, case when j.state = 'ready' then j.queue end as ready_in, j.ctid from signalbox.live_job j
    -- A range in place of `=`, or the planner may walk an index that lacks the key in search of it.
    where j.task = $1 and j.concurrency_key >= $2 and j.concurrency_key <= $2 and j.concurrency_key <> ''
      and (j.state <> 'scheduled' or j.failures > 0 or j.losses > 0 and j.waits_for is null) and $1 <> 'signalbox.send'
    order by j.concurrency_key, j.id limit 1) as first on true
$$;
--> statement-breakpoint
-- The jobs of a lane that may start, one from each key in turn, at the most urgent priority that has any. `keys` is as
-- lib/engine/store/claim/claim.ts describes it, and `taken` counts by key what the same claim has from other lanes.
--
-- It walks each priority's keys from the one past `after` round to that one, with one index probe to each, so a key at
-- its limit costs the same whatever its backlog. It stops at `want` keys with jobs, at the end of their priority, or
-- after 2,000 steps. `stop` then says where, and `more` whether other jobs may be free to start. Run it by indexes alone.
create or replace function signalbox.keyed_jobs(
  queue text, task text, first_priority integer, keys jsonb, taken jsonb, want integer,
  out jobs tid[], out job_keys text[], out priority integer, out more boolean, out stop json
) language plpgsql stable as $$
#variable_conflict use_variable
declare
  key_limit integer := keys ->> 'limit';
  after text := keys ->> 'after';
begin
  with recursive walk (step, found, level, key, wrapped, open, is_cut, is_last) as (
    select 0, 0, coalesce((keys #>> '{resume,priority}')::integer, first_priority), coalesce(keys #>> '{resume,key}', after),
      coalesce((keys #>> '{resume,wrapped}')::boolean, false), '{}'::tid[], false, false
    union all
    select w.step + 1, now.found, next.level, next.key, next.wrapped, free.open, cardinality(free.open) = share and share < room,
      now.found >= want or now.found > 0 and next.level > w.level or w.step + 1 >= 2000
    from walk w,
      -- The next key, or else round to the first, or else on to the next priority.
      lateral (
        select * from (
          select j.priority, j.concurrency_key, w.wrapped, j.ctid from signalbox.live_job j
          where j.state = 'ready' and j.queue = queue and j.task = task and j.priority = w.level
            and j.concurrency_key > w.key and j.concurrency_key <> ''
          order by j.concurrency_key, j.run_at, j.id limit 1) as following
        where not w.wrapped or following.concurrency_key <= after
        union all
        select w.level, '', true, null where not w.wrapped and after <> ''
        union all
        (select j.priority, after, false, null from signalbox.live_job j
         where j.state = 'ready' and j.queue = queue and j.task = task and j.priority > w.level order by j.priority limit 1)
        limit 1) as next (level, key, wrapped, head)
      left join lateral (
        select * from signalbox.key_usage(task, next.key) where key_limit is not null and next.head is not null offset 0) as usage on true,
      -- Keys are served in turn, so the nth key found can be given no more than an nth of what is wanted.
      lateral (select coalesce(key_limit - usage.claimed - coalesce((taken ->> next.key)::integer, 0), want + 1) as room,
        (want + w.found) / (w.found + 1) as share) as bounds,
      lateral (
        select case
          when next.head is null or room <= 0 then '{}'
          -- A key that has no order is only limited.
          when key_limit = 1 and usage.first_id is not null then
            case when usage.first_is_ready_in = queue then array[usage.first_row] else '{}' end
          when least(room, share) = 1 then array[next.head]
          else array(
            select j.ctid from signalbox.live_job j
            where j.state = 'ready' and j.queue = queue and j.task = task and j.priority = next.level
              and j.concurrency_key >= next.key and j.concurrency_key <= next.key and j.concurrency_key <> ''
            order by j.concurrency_key, j.run_at, j.id limit least(room, share))
          end as open offset 0) as free,
      lateral (select w.found + (cardinality(free.open) > 0)::integer as found) as now
    where not w.is_last)
  select coalesce(array_agg(job), '{}'), array_agg(key), min(level), coalesce(bool_or(is_cut), false),
    (select json_build_object('priority', level, 'key', key, 'wrapped', wrapped) from walk where is_last)
  into jobs, job_keys, priority, more, stop
  from (select job, key, level, is_cut from walk, unnest(open) with ordinality as j (job, turn) order by turn, step) as in_turn;
  more := more or stop is not null and jobs <> '{}';
end $$;
--> statement-breakpoint
-- How much of each limit is in use, in the order given. A claimed job is its own place under a limit, so there is no
-- counter that a crash could leave wrong. The `foreground` tasks take no place under the engine's limit.
--
-- A limit with `per` counts the starts in that many milliseconds. Those not yet known to have happened count until
-- their node's lease has ended, after which its jobs cannot start. Run it by indexes alone.
create or replace function signalbox.limit_usage(limits jsonb, foreground text[])
returns table (number bigint, used integer, frees_in_ms float8) language sql stable as $$
  with claimed as (
    select held.* from signalbox.open_claims() c, lateral (
      select queue, task, count(*) as jobs from signalbox.live_job j
      where j.node_id = c.node_id and j.claim between c.first_claim and c.last_claim group by queue, task
      union all
      select queue, task, upper(places) - lower(places) from signalbox.job_claim b, unnest(open) as places
      where b.node_id = c.node_id and b.claim between c.first_claim and c.last_claim offset 0) as held
  ), held as materialized (
    select jsonb_object_agg(scope, jobs) as by_scope from (
      select scope, sum(jobs) as jobs
      from claimed, unnest(array['queue ' || queue, 'task ' || task, case when task <> all (foreground) then 'engine' end]) as scope
      where scope is not null group by scope) as scopes)
  select l.number,
    coalesce(case when l.per is null then (select by_scope ->> case l.kind when 'engine' then l.kind else l.kind || ' ' || l.name end from held)::integer
      else starts.count::integer end, 0),
    date_part('epoch', starts.first - window_start) * 1000
  from rows from (jsonb_to_recordset(limits) as (kind text, name text, per float8)) with ordinality as l (kind, name, per, number),
    lateral (select statement_timestamp() - l.per * interval '1 ms') as w (window_start),
    lateral (
      select sum(count) as count, min(started_by) as first from (
        select u.count, u.started_by from signalbox.rate_use u
        where u.kind = l.kind and u.name = l.name and u.started_by > window_start
        union all
        select u.count, null from signalbox.rate_use u
        where u.kind = l.kind and u.name = l.name and u.started_by is null
          and signalbox.lease_end(u.node_id) > window_start) as uses) as starts
$$;
--> statement-breakpoint
-- Claims under any limit take turns on one lock, held to their commit, and count after they have it. Returns false
-- rather than wait long, so that its holder cannot hold up the queues that have no limit.
create or replace function signalbox.lock_limits() returns boolean language plpgsql set lock_timeout = '500ms' as $$
begin
  perform pg_advisory_xact_lock(hashtext('signalbox.limits'));
  return true;
exception when lock_not_available then
  return false;
end $$;
--> statement-breakpoint
-- Whether a batch can hold all that there is to know of a ready job. One that a feature may own is not plain. It is inlined.
create or replace function signalbox.is_plain(j signalbox.live_job) returns boolean language sql stable as $$
  select j.attempts + j.failures + j.losses = 0 and j.concurrency_key = ''
    and coalesce(j.parent_id, j.rerun_of, j.delivery_id, j.item_of) is null and j.unrouted is null
    and coalesce(j.key, j.first_task, j.waits_for, j.resumed) is null and j.step_payload is null
$$;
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
  keyed_tasks text[] := '{}';
  picked record;
  keyed json[] := '{}';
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
      walk := signalbox.keyed_jobs(lane.queue, lane.task, lane.priority, lane.keys, taken, wanted + lane.look);
      open_jobs := walk.jobs;
      if walk.priority > lane."worstPriority" then wanted := 0; end if;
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
    if lane.keys is not null then
      keyed := keyed || json_build_object('queue', lane.queue, 'task', lane.task, 'open', cardinality(open_jobs) - picked.count,
        'priority', walk.priority, 'more', walk.more, 'stop', walk.stop, 'after', walk.job_keys[picked.count]);
    end if;
  end loop;

  if limits @? '$[*].per' then
    insert into signalbox.rate_use (claim, kind, name, count, node_id)
    select claim, l ->> 'kind', l ->> 'name', spent[number], node
    from jsonb_array_elements(limits) with ordinality as rates (l, number) where l ? 'per' and spent[number] > 0;
  end if;
  report := json_build_object('room', room, 'spent', spent, 'freesInMs', frees_in_ms, 'keyed', keyed, 'full', bytes_left <= 0);
end $$;
--> statement-breakpoint
-- The second half of a claim: gives the locked rows to a node. Plain jobs that are alike leave their rows for a batch,
-- if they are enough to be worth one. The others keep theirs. Each row returned has some jobs of one lane, as
-- lib/engine/store/claim/claim.ts describes, and their payloads with \x1e between. Run it by indexes alone.
create or replace function signalbox.take_jobs(node bigint, claim bigint, plain tid[], others tid[])
returns table (jobs json, ids text, due_us text, payloads text) language plpgsql set work_mem = '32MB' as $$
#variable_conflict use_column
declare
  least_batch constant integer := 16;
begin
  if cardinality(plain) >= least_batch then
    return query
    with batch as materialized (
      select nextval('signalbox.job_batch_id_seq') as id, queue, task, priority, rule, name, depth, min(id) as first_id,
        max(id) as last_id, array_agg(ctid) as rows, array_agg(id) as ids, array_agg(created_at) as created_at,
        array_agg(run_at) as run_at, array_agg(tags) as tags, array_agg(trace) as traces, count(trace) > 0 as traced,
        array_agg(signalbox.due_us(run_at)) as due_us,
        array_agg(octet_length(payload)) as sizes, string_agg(payload, E'\x1e') as payloads
      from (
        select ctid, id, queue, task, priority, rule, name, depth, created_at, run_at, tags, trace, payload::text
        from signalbox.live_job where ctid = any (plain) offset 0) as j
      group by queue, task, priority, rule, name, depth, signalbox.id_block(id) having count(*) >= least_batch
    ), gone as (
      delete from signalbox.live_job where ctid = any (array(select unnest(rows) from batch))
    ), stored as (
      insert into signalbox.job_batch
        (id, claimed_at, priority, name, depth, ids, created_at, run_at, tags, traces, offsets, payloads)
      select id, now(), priority, name, depth, ids, created_at, run_at, tags, traces,
        0 || array(select (sum(size + 1) over (rows unbounded preceding))::integer from unnest(sizes) as size),
        convert_to(payloads, 'UTF8')
      from batch
    ), claimed as (
      insert into signalbox.job_claim (batch_id, claimed_at, claim, node_id, queue, task, rule, first_id, last_id, open)
      select id, now(), take_jobs.claim, node, queue, task, rule, first_id, last_id, int4multirange(int4range(1, cardinality(ids), '[]'))
      from batch
    )
    select json_build_object('queue', queue, 'task', task,
      'batch', json_build_object('id', id::text, 'priority', priority, 'rule', rule, 'name', name, 'depth', depth,
        'traces', case when traced then traces end)), ids::text, due_us::text, payloads
    from batch;
  end if;

  return query
  with claimed as (
    update signalbox.live_job set state = 'prefetched', node_id = node, claim = take_jobs.claim, claimed_at = now()
    where ctid = any (plain || others) returning *)
  select json_build_object('queue', queue, 'task', task, 'priorities', array_agg(priority),
      'rare', json_object_agg(id, json_build_object('attempts', attempts, 'failures', failures, 'losses', losses,
          'keyed', key is not null, 'name', name, 'rule', rule, 'depth', depth, 'deliveryId', delivery_id::text,
          'itemOf', item_of::text, 'resumed', resumed, 'trace', trace))
        filter (where attempts + failures + losses > 0 or coalesce(key, name, rule, resumed, trace) is not null
          or coalesce(delivery_id, item_of, depth) is not null)),
    array_agg(id)::text, array_agg(signalbox.due_us(run_at))::text, string_agg(coalesce(step_payload, payload)::text, E'\x1e')
  from claimed group by queue, task;
end $$;
--> statement-breakpoint
-- Takes jobs out of their batch's claim, and returns the claim as it was. It does nothing, and returns no row, unless all
-- of them are still in it. That is the fence: a job leaves a batch once. The claim must match too, since a failover that
-- loses a batch may give its id to another.
create or replace function signalbox.close_places(batch bigint, under_claim bigint, places int4multirange)
returns setof signalbox.job_claim language plpgsql rows 1 as $$
declare
  held signalbox.job_claim;
begin
  select * into held from signalbox.job_claim where batch_id = batch and claim = under_claim for update;
  if (held.open @> places) is not true then return; end if;
  if held.open = places then
    delete from signalbox.job_claim where batch_id = batch;
  else
    update signalbox.job_claim set open = open - places where batch_id = batch;
  end if;
  return next held;
end $$;
--> statement-breakpoint
-- One payload of a batch. The cost has the planner put this off until a sort and a limit have chosen the rows.
create or replace function signalbox.batch_payload(payloads bytea, own_offset integer, next_offset integer) returns json
language plpgsql stable strict cost 100 as $$
begin
  return convert_from(substring(payloads from own_offset + 1 for next_offset - own_offset - 1), 'UTF8')::json;
end $$;
