-- Where a job goes: what it leaves null comes from its task. Until a node has published the task `settings` is null,
-- and `unrouted` says what to take from it then. It is inlined.
create or replace function signalbox.task_route(task text, own_queue text default null, own_priority integer default null)
returns table (queue text, priority integer, unrouted integer, settings jsonb) language sql stable as $$
  select coalesce(own_queue, c.settings ->> 'queue', 'default'), coalesce(own_priority, (c.settings ->> 'priority')::integer, 0),
    case when c.settings is null then nullif((own_queue is null)::integer + 2 * (own_priority is null)::integer, 0) end, c.settings
  from (select) as one left join signalbox.catalogue c on c.kind = 'task' and c.name = task
$$;
