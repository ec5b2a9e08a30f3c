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
