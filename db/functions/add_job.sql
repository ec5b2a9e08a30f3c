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
