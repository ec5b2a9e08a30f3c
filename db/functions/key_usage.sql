-- How many jobs of a concurrency key are claimed, and which is first in its order of enqueue. A job that waits
-- for a retry keeps its place in that order; one that is not yet due for the first time has none.
-- The sends to one destination have no order, or under `concurrency: 1` one that waits for a retry would hold up the rest.
create or replace function signalbox.key_usage(task text, key text, out claimed integer, out first_id bigint)
language plpgsql stable set enable_seqscan = off set enable_bitmapscan = off set enable_sort = off set jit = off
set plan_cache_mode = force_generic_plan as $$
#variable_conflict use_variable
begin
  select count(*) into claimed from signalbox.job j
  where j.task = task and j.concurrency_key = key and j.concurrency_key <> '' and j.node_id is not null;
  if task = 'signalbox.send' then return; end if;
  -- Here and below, a range in place of `=`, or the planner may walk an index that lacks the key in search of it.
  select j.id into first_id from signalbox.job j
  where j.task = task and j.concurrency_key >= key and j.concurrency_key <= key and j.concurrency_key <> ''
    and (j.state <> 'scheduled' or j.failures > 0)
  order by j.concurrency_key, j.id limit 1;
end $$;
