alter table signalbox.live_job add column has_steps boolean;
--> statement-breakpoint
alter table signalbox.task_stat add column by_step jsonb;
--> statement-breakpoint
create table signalbox.step_job (
  job_id bigint primary key,
  claim bigint,
  task text not null,
  payload json,
  context json,
  seed uuid not null default gen_random_uuid(),
  linger_ms integer not null default 0,
  undo text,
  undo_job_id bigint,
  undo_by text,
  stop_by text,
  rerun_id bigint,
  after_undo bigint,
  plan jsonb
) with (fillfactor = 80);
--> statement-breakpoint
create index step_job_undo_failed on signalbox.step_job (task, job_id) where undo = 'failed';
--> statement-breakpoint
create index step_job_after_undo on signalbox.step_job (after_undo) where after_undo is not null;
--> statement-breakpoint
create table signalbox.step (
  job_id bigint not null,
  name text not null,
  kind text not null,
  state text not null,
  position integer not null,
  next_position integer,
  settled integer,
  began_after integer not null default 0,
  tries integer not null default 0,
  started_at timestamptz,
  finished_at timestamptz,
  due_at timestamptz,
  result text,
  error json,
  error_fields json,
  final boolean not null default false,
  escaped boolean not null default false,
  has_undo boolean not null default false,
  seed uuid,
  keys text[],
  names_key boolean not null default false,
  child_id bigint,
  kept_from bigint,
  ended_by text,
  constraint step_job_id_name_pk primary key (job_id, name)
);
--> statement-breakpoint
create index step_unsettled on signalbox.step (job_id) where settled is null;
--> statement-breakpoint
create index step_child on signalbox.step (child_id) where child_id is not null;
--> statement-breakpoint
create index step_retrying on signalbox.step (tries) where state = 'retrying';
--> statement-breakpoint
create table signalbox.step_wake (
  id bigserial primary key,
  job_id bigint not null,
  at timestamptz not null default '-infinity',
  recheck boolean not null default false
);
--> statement-breakpoint
create index step_wake_at on signalbox.step_wake (at);
--> statement-breakpoint
create index step_wake_job on signalbox.step_wake (job_id);
--> statement-breakpoint
create table signalbox.message (
  id bigserial primary key,
  key text not null,
  data text not null,
  sent_at timestamptz not null default clock_timestamp()
);
--> statement-breakpoint
create index message_key on signalbox.message (key, id);
--> statement-breakpoint
create index message_age on signalbox.message (sent_at);
--> statement-breakpoint
create table signalbox.message_news (id bigserial primary key, key text not null);
--> statement-breakpoint
create table signalbox.message_wait (
  id bigserial not null,
  job_id bigint not null,
  step text not null,
  key text not null,
  constraint message_wait_job_id_step_key_pk primary key (job_id, step, key)
);
--> statement-breakpoint
create index message_wait_key on signalbox.message_wait (key, id);
--> statement-breakpoint
-- Whether a batch can hold all that there is to know of a ready job. One that a feature may own is not plain. It is inlined.
create or replace function signalbox.is_plain(j signalbox.live_job) returns boolean language sql stable as $$
  select j.attempts + j.failures + j.losses = 0 and j.concurrency_key = ''
    and coalesce(j.parent_id, j.rerun_of, j.delivery_id, j.item_of) is null and j.unrouted is null
    and coalesce(j.key, j.first_task, j.waits_for, j.resumed) is null and j.step_payload is null and j.has_steps is null
$$;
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
        -- One that has been handed off or resumed, or that has steps, is past its start, and would not read the new payload afresh.
        where j.id = holder and j.state in ('scheduled', 'ready') and j.first_task is null and j.resumed is null
          and j.has_steps is null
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
-- Stores tries of steps, each under its job's claim, and returns those that it has stored. A step that has completed is
-- never written over, nor is a try by an earlier one or by its own start.
create or replace function signalbox.save_steps(rows json) returns table (job_id bigint, name text)
language plpgsql set enable_seqscan = off set enable_bitmapscan = off set jit = off set plan_cache_mode = force_generic_plan as $$
#variable_conflict use_column
begin
  return query
  insert into signalbox.step as s (job_id, name, kind, state, position, next_position, settled, began_after, tries,
    started_at, finished_at, due_at, result, error, error_fields, final, has_undo)
  select r."jobId", r.name, r.kind, r.state, r.position, r."nextPosition", r.settled, r."beganAfter", r.tries,
    at - r."ranMs" * interval '1 ms', case when r.settled is not null then at end, at + r."dueInMs" * interval '1 ms',
    r.result, r.error::json, r."errorFields"::json, r.final is true, r."hasUndo"
  from clock_timestamp() as at,
    json_to_recordset(rows) as r ("jobId" bigint, claim bigint, name text, kind text, state text, position integer,
      "nextPosition" integer, settled integer, "beganAfter" integer, tries integer, "ranMs" float8, "dueInMs" float8,
      result text, error text, "errorFields" text, final boolean, "hasUndo" boolean),
    lateral (select from signalbox.step_job f where f.job_id = r."jobId" and f.claim = r.claim for share) as fence
  on conflict (job_id, name) do update
  set kind = excluded.kind, state = excluded.state, position = excluded.position, next_position = excluded.next_position, settled = excluded.settled,
    began_after = excluded.began_after, tries = excluded.tries, started_at = coalesce(s.started_at, excluded.started_at),
    finished_at = excluded.finished_at, due_at = excluded.due_at, result = excluded.result,
    error = case when excluded.state = 'running' then s.error else excluded.error end,
    error_fields = excluded.error_fields, final = excluded.final, escaped = false, has_undo = excluded.has_undo
  where s.state <> 'completed' and (excluded.tries > s.tries
    or excluded.tries = s.tries and s.state in ('running', 'pending') and excluded.state <> 'running')
  returning s.job_id, s.name;
end $$;
--> statement-breakpoint
-- Takes a step out of the line for its keys. It may have been woken for a message that it has not taken, so the next in
-- line is told.
create or replace function signalbox.drop_wait(job bigint, step_name text) returns void
language plpgsql set enable_seqscan = off set enable_bitmapscan = off set jit = off as $$
begin
  with dropped as (delete from signalbox.message_wait w where w.job_id = job and w.step = step_name returning w.key)
  insert into signalbox.message_news (key) select d.key from dropped d
  where (select o.id from signalbox.message_wait o where o.key = d.key and o.job_id <> job order by o.id limit 1) is not null;
  if found and signalbox.may_notify('steps') then perform pg_notify('signalbox', 'steps'); end if;
end $$;
--> statement-breakpoint
-- Ends those of a job's named waits whose message or time has come, under its claim. Returns the time of the first
-- message that it has held back, or infinity, or null if the claim has changed.
--
-- A message that was sent before a wait's timeout counts, however late the job looks. It is not taken while an earlier
-- ending is unsettled, since that may decide a race, and the loser must leave the message for a later step.
create or replace function signalbox.end_waits(job bigint, held bigint, names text[]) returns timestamptz
language plpgsql set enable_seqscan = off set enable_bitmapscan = off set jit = off as $$
declare
  -- Of more than this many at once, none is likely to be in a race.
  race_size constant integer := 10;
  moment timestamptz := clock_timestamp();
  known timestamptz := 'infinity';
  last_taken timestamptz;
  first_other timestamptz;
  offer record;
  taken signalbox.message;
begin
  perform from signalbox.step_job f where f.job_id = job and f.claim = held for share;
  if not found then return null; end if;
  delete from signalbox.step_wake w where w.job_id = job;

  select min(case when s.state = 'waiting' then s.due_at else s.finished_at end) into first_other
  from unnest(names) as n (name), lateral (select * from signalbox.step where job_id = job and name = n.name offset 0) s
  where s.settled is null and (s.state in ('completed', 'failed') or s.state = 'waiting' and s.due_at <= moment);

  for offer in
    select s.name, s.due_at, s.names_key, w.key, m.sent_at, count(*) over () as offers
    from unnest(names) as n (name),
      lateral (select key from signalbox.message_wait where job_id = job and step = n.name offset 0) w,
      lateral (select id, sent_at from signalbox.message where key = w.key order by id limit 1) m,
      lateral (select * from signalbox.step where job_id = job and name = n.name offset 0) s
    where (m.sent_at <= s.due_at) is not false
    order by m.id, s.began_after desc, s.position
  loop
    if offer.sent_at > first_other or last_taken is not null and offer.offers <= race_size then
      known := greatest(offer.sent_at, last_taken);
      exit;
    end if;
    perform from signalbox.step s where s.job_id = job and s.name = offer.name and s.state = 'waiting' for update;
    continue when not found;
    delete from signalbox.message m where m.id = (
      select id from signalbox.message where key = offer.key and (sent_at <= offer.due_at) is not false
      order by id limit 1 for update skip locked)
    returning m.* into taken;
    continue when not found;
    last_taken := greatest(last_taken, taken.sent_at);
    update signalbox.step s
    set state = 'completed', finished_at = taken.sent_at,
      result = concat('{', case when offer.names_key then '"key":' || to_json(offer.key) || ',' end, '"data":', taken.data, '}')
    where s.job_id = job and s.name = offer.name;
    perform signalbox.drop_wait(job, offer.name);
  end loop;

  for offer in
    select s.name from unnest(names) as n (name),
      lateral (select * from signalbox.step where job_id = job and name = n.name offset 0) s
    where s.state = 'waiting' and s.due_at <= least(moment, known) and not exists (
      select from signalbox.message_wait w,
        lateral (select sent_at from signalbox.message where key = w.key order by id limit 1) m
      where w.job_id = job and w.step = s.name and m.sent_at <= s.due_at)
  loop
    update signalbox.step s
    set state = 'completed', finished_at = s.due_at, result = case s.kind when 'receive' then '{"timedOut":true}' end
    where s.job_id = job and s.name = offer.name and s.state = 'waiting';
    perform signalbox.drop_wait(job, offer.name);
  end loop;
  return known;
end $$;
--> statement-breakpoint
-- Stores a message, whose input has been checked. It locks nothing, so the caller's transaction may take its time.
create or replace function signalbox.add_message(key text, data text) returns bigint
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
#variable_conflict use_variable
declare
  added bigint;
begin
  insert into signalbox.message as m (key, data) values (key, data::json::text) returning m.id into added;
  insert into signalbox.message_news (key) values (key);
  if signalbox.may_notify('steps') then perform pg_notify('signalbox', 'steps'); end if;
  return added;
end $$;
--> statement-breakpoint
-- Public: sends a message from any language, in the caller's transaction. The caller needs only USAGE on the schema.
create or replace function signalbox.send(key text, data jsonb default '{}') returns bigint
language plpgsql security definer set search_path = pg_catalog, pg_temp set standard_conforming_strings = on as $$
declare
  body text := coalesce(data, '{}')::text;
  fault text;
begin
  if key is null or length(key) not between 1 and 200 then
    fault := 'key: expected text of 1 to 200 characters';
  elsif not signalbox.is_utf8(concat(key, body)) then
    fault := 'the key or the data holds text that is not UTF-8. Convert it first';
  elsif octet_length(body) > 1048576 then
    fault := format('data is %s bytes, past the limit of 1 MiB', octet_length(body));
  elsif data @? 'strict $.**{64} ? (@.type() == "object" || @.type() == "array")' then
    fault := 'data is nested deeper than the limit of 64 levels';
  end if;
  if fault is not null then
    raise exception 'signalbox.send: %', fault using errcode = 'invalid_parameter_value';
  end if;
  return signalbox.add_message(key, body);
end $$;
