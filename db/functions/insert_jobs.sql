-- Inserts jobs, and returns their ids in order. Nothing else does. Keys and notifications are the caller's to see to.
create or replace function signalbox.insert_jobs(jobs signalbox.new_job[]) returns bigint[] language plpgsql as $$
declare
  one signalbox.new_job := jobs[1];
  ids bigint[];
begin
  -- A rule's trigger calls this for each row, and starting the plan for a set would add two thirds to its time.
  if cardinality(jobs) = 1 and cardinality(one.payloads) = 1 then
    one.id := coalesce(one.id, nextval('signalbox.job_id_seq'));
    insert into signalbox.live_job (id, task, payload, concurrency_key, queue, priority, unrouted, run_at, state, held,
      key, behind, trace, name, first_task, rule, depth, delivery_id, parent_id, rerun_of, item_of, item_position, item_stage, tags)
    select one.id, one.task, one.payloads[1], coalesce(one.concurrency_key, signalbox.concurrency_key(r.settings, one.payloads[1])),
      r.queue, r.priority, r.unrouted, one.run_at, signalbox.first_state(one.held, one.behind, one.run_at), one.held,
      one.key, one.behind, one.trace, one.name, one.first_task, one.rule, one.depth, one.delivery_id, one.parent_id,
      one.rerun_of, one.item_of, one.item_position, one.item_stage, one.tags
    from signalbox.task_route(one.task, one.queue, one.priority) as r;
    return array[one.id];
  end if;

  with added as (
    insert into signalbox.live_job (id, task, payload, concurrency_key, queue, priority, unrouted, run_at, state, held,
      key, behind, trace, name, first_task, rule, depth, delivery_id, parent_id, rerun_of, item_of, item_position, item_stage, tags)
    select coalesce(id, nextval('signalbox.job_id_seq')), task, payload,
      coalesce(concurrency_key, signalbox.concurrency_key(settings, payload)), routed_queue, routed_priority, unrouted,
      run_at, state, held, key, behind, trace, name, first_task, rule, depth, delivery_id, parent_id, rerun_of, item_of,
      item_position, item_stage, tags
    from (
      select n.*, unnest(n.payloads) as payload, signalbox.first_state(n.held, n.behind, n.run_at) as state,
        r.queue as routed_queue, r.priority as routed_priority, r.unrouted, r.settings
      -- `offset 0` keeps this a lookup for each, and so keeps their order.
      from unnest(jobs) as n, lateral (select * from signalbox.task_route(n.task, n.queue, n.priority) offset 0) as r
    ) as routed
    returning id)
  select array_agg(id) into ids from added;
  return ids;
end $$;
