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
