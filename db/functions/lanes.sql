-- The read before a claim. The planner's switches hold it to the ready index: by the statistics of a table that
-- was empty when last analyzed, sorting a whole lane looks just as cheap. Until a vacuum, a lane begins with an index
-- entry for each job that it has given. Only the search for its head steps over those: the count starts from the
-- head, and so can the claim.
create or replace function signalbox.lanes(count_up_to integer)
returns table (queue text, task text, priority integer, run_at timestamptz, id bigint, keyed boolean, ready integer)
language plpgsql stable set enable_seqscan = off set enable_bitmapscan = off set enable_sort = off set jit = off
set plan_cache_mode = force_generic_plan as $$
#variable_conflict use_column
begin
  return query
  with recursive head as (
    (select queue, task, priority, run_at, id, concurrency_key from signalbox.job where state = 'ready'
     order by queue, task, priority, run_at, id limit 1)
    union all
    select next.* from head, lateral (
      select j.queue, j.task, j.priority, j.run_at, j.id, j.concurrency_key from signalbox.job j
      where j.state = 'ready' and (j.queue, j.task) > (head.queue, head.task)
      order by j.queue, j.task, j.priority, j.run_at, j.id limit 1) as next
  )
  select queue, task, priority, run_at, id, concurrency_key <> '',
    (select count(*)::integer from (
      select from signalbox.job j where j.state = 'ready' and j.queue = head.queue and j.task = head.task
        and (j.priority, j.run_at, j.id) >= (head.priority, head.run_at, head.id)
      order by j.priority, j.run_at, j.id limit count_up_to) as counted)
  from head;
end $$;
