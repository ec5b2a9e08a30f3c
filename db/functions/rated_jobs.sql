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
