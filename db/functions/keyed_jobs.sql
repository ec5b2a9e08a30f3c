-- The jobs of a lane that may start, key by key, at the most urgent priority that has any. It goes round the keys
-- from the one past `after`, with one index probe to each, so a key at its limit costs the same whatever its
-- backlog. It stops at `want` keys with jobs, or after `max_steps`; a last row without jobs then says where.
-- The planner's switches are off because a plan cached while the table was small would be kept once it is large.
-- A key that has no order is only limited.
create or replace function signalbox.keyed_jobs(queue text, task text, key_limit integer, after text, want integer, max_steps integer)
returns table (key text, priority integer, ids text[])
language plpgsql stable set enable_seqscan = off set enable_bitmapscan = off set enable_sort = off set jit = off
set plan_cache_mode = force_generic_plan as $$
#variable_conflict use_variable
declare
  level bigint := -2147483649;
  wrapped boolean;
  keys integer := 0;
  steps integer := 0;
  claimed integer := 0;
  first_id bigint;
begin
  while keys = 0 loop
    select j.priority into priority from signalbox.job j
    where j.state = 'ready' and j.queue = queue and j.task = task and j.priority > level order by j.priority limit 1;
    exit when priority is null;
    level := priority;
    key := after;
    wrapped := false;
    loop
      select j.concurrency_key into key from signalbox.job j
      where j.state = 'ready' and j.queue = queue and j.task = task and j.priority = priority
        and j.concurrency_key > key and j.concurrency_key <> ''
      order by j.concurrency_key limit 1;
      exit when wrapped and (key is null or key > after);
      if key is null then
        wrapped := true;
        key := '';
        continue;
      end if;

      if key_limit is not null then
        select u.claimed, u.first_id into claimed, first_id from signalbox.key_usage(task, key) u;
      end if;
      if key_limit = 1 and first_id is not null then
        ids := array(
          select j.id::text from signalbox.job j
          where j.id = first_id and claimed = 0 and (j.state, j.queue) is not distinct from ('ready', queue));
      else
        -- Keys are served in turn, so the nth key found can be given no more than an nth of what is wanted.
        ids := array(
          select j.id::text from signalbox.job j
          where j.state = 'ready' and j.queue = queue and j.task = task and j.priority = priority
            and j.concurrency_key >= key and j.concurrency_key <= key and j.concurrency_key <> ''
          order by j.concurrency_key, j.run_at, j.id
          limit greatest(0, least(key_limit - claimed, ceil(want / (keys + 1.0))))::integer);
      end if;

      steps := steps + 1;
      if ids <> '{}' then keys := keys + 1; end if;
      if ids <> '{}' or steps >= max_steps then return next; end if;
      if keys >= want or steps >= max_steps then return; end if;
    end loop;
  end loop;
end $$;
