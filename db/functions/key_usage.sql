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
