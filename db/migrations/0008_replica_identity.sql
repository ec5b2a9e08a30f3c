-- Under a publication of all tables, one with no replica identity takes no update or delete. A partition gets its
-- parent's key as it is attached, whichever release makes it. Each key takes the place of an index, so a write costs
-- the same. `replica identity full` would stop a subscriber, which cannot compare json.
alter table signalbox.job_history add constraint job_history_pkey primary key (id, finished_at, retention);
--> statement-breakpoint
drop index signalbox.job_history_id;
--> statement-breakpoint
alter table signalbox.event add constraint event_pkey primary key (at, id);
--> statement-breakpoint
drop index signalbox.event_time;
--> statement-breakpoint
alter table signalbox.rule_error replica identity full;
--> statement-breakpoint
alter table signalbox.sync_write add column sealed boolean default false not null;
--> statement-breakpoint
-- These run in the application's sessions too. The first two hold backslashes, and the others write times as text.
alter function signalbox.key_at(json, text) set standard_conforming_strings = on;
--> statement-breakpoint
alter function signalbox.enqueue(text, jsonb, jsonb) set standard_conforming_strings = on;
--> statement-breakpoint
alter function signalbox.make_event_partitions(timestamptz, timestamptz) set datestyle = 'ISO';
--> statement-breakpoint
create or replace function signalbox.make_history_partitions(moment timestamptz) returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp set datestyle = 'ISO' as $$
declare
  day timestamptz := date_trunc('day', moment, 'UTC');
  parent text;
  child text;
begin
  foreach parent in array array['job_history_completed', 'job_history_failed', 'job_history_deliveries'] loop
    child := parent || to_char(day at time zone 'UTC', '_YYYYMMDD');
    continue when to_regclass('signalbox.' || child) is not null;
    perform pg_advisory_xact_lock(hashtext('signalbox.partitions'));
    -- Whoever had the lock before may have made it, which a query at `repeatable read` would not show.
    begin
      execute format('create table signalbox.%I (like signalbox.%I)', child, parent);
    exception when duplicate_table or unique_violation then
      continue;
    end;
    -- Attaching takes a lock that lets reads and writes go on, which `create table ... partition of` does not.
    execute format('alter table signalbox.%I attach partition signalbox.%I for values from (%L) to (%L)',
      parent, child, day, day + interval '24 hours');
  end loop;
end $$;
--> statement-breakpoint
-- The id of a job that is unfinished now, or else null. At `repeatable read` and above a query may show a job that
-- has finished since the transaction began. Only the primary key knows better, so it is tried with a row that is undone.
create function signalbox.unfinished_job(job_id bigint) returns bigint language plpgsql strict as $$
begin
  if not exists (select from signalbox.job j where j.id = job_id) then return null; end if;
  if current_setting('transaction_isolation') = 'read committed' then return job_id; end if;
  begin
    insert into signalbox.job (id, state, task, queue, payload) values (job_id, 'scheduled', '', '', 'null');
    raise no_data_found;
  exception
    when unique_violation then return job_id;
    when no_data_found then return null;
  end;
end $$;
--> statement-breakpoint
-- Adds one job, whose input has been checked. Null options take the task's settings.
create or replace function signalbox.add_job(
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
      select k.job_id into newest from signalbox.job_key k where k.task = task and k.key = key;
      if newest is not null and signalbox.unfinished_job(newest) is not null then return newest; end if;
    end if;

    insert into signalbox.job_key as k (task, key) values (task, key)
    on conflict on constraint job_key_task_key_pk do update set job_id = k.job_id
    returning k.job_id, k.previous_id into newest, previous;
    holder := greatest(signalbox.unfinished_job(newest), signalbox.unfinished_job(previous));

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
