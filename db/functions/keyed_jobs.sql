-- The jobs of a lane that may start, key by key, at the most urgent priority that has any. It goes round the keys
-- from the one past `after`, with one index probe to each, so a key at its limit costs the same whatever its
-- backlog. It stops at `want` keys with jobs, or after 2,000 keys; a last row without jobs then says where.
-- A key that has no order is only limited. Run it by indexes alone.
create or replace function signalbox.keyed_jobs(queue text, task text, key_limit integer, after text, want integer)
returns table (key text, priority integer, jobs tid[]) language plpgsql stable as $$
#variable_conflict use_variable
declare
  level bigint := -2147483649;
  start text;
  met record;
  room integer;
  keys integer := 0;
  steps integer := 0;
begin
  while keys = 0 loop
    select j.priority into priority from signalbox.live_job j
    where j.state = 'ready' and j.queue = queue and j.task = task and j.priority > level order by j.priority limit 1;
    exit when priority is null;
    level := priority;
    foreach start in array case after when '' then array[''] else array[after, ''] end loop
      for met in
        with recursive hop (name, head) as (
          select start, null::tid
          union all
          select following.* from hop, lateral (
            select j.concurrency_key, j.ctid from signalbox.live_job j
            where j.state = 'ready' and j.queue = queue and j.task = task and j.priority = priority
              and j.concurrency_key > hop.name and j.concurrency_key <> ''
            order by j.concurrency_key, j.run_at, j.id limit 1) as following
          where start = after or following.concurrency_key <= after)
        select * from hop left join lateral (
          select * from signalbox.key_usage(task, hop.name) where key_limit is not null offset 0) as usage on true
        where hop.head is not null
      loop
        key := met.name;
        -- Keys are served in turn, so the nth key found can be given no more than an nth of what is wanted.
        room := least(key_limit - met.claimed, ceil(want / (keys + 1.0)));
        if room <= 0 then
          jobs := '{}';
        elsif key_limit = 1 and met.first_id is not null then
          jobs := case when met.first_is_ready_in = queue then array[met.first_row] else '{}' end;
        elsif room = 1 then
          jobs := array[met.head];
        else
          jobs := array(
            select j.ctid from signalbox.live_job j
            where j.state = 'ready' and j.queue = queue and j.task = task and j.priority = priority
              and j.concurrency_key >= key and j.concurrency_key <= key and j.concurrency_key <> ''
            order by j.concurrency_key, j.run_at, j.id limit room);
        end if;

        steps := steps + 1;
        if jobs <> '{}' then keys := keys + 1; end if;
        if jobs <> '{}' or steps >= 2000 then return next; end if;
        if keys >= want or steps >= 2000 then return; end if;
      end loop;
    end loop;
  end loop;
end $$;
