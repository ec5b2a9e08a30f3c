-- Its rows last for milliseconds, so vacuum goes by a count and not by a share of the table.
alter table signalbox.fan_out_inbox set (
  autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 2000, autovacuum_vacuum_cost_delay = 0,
  vacuum_truncate = false
);
--> statement-breakpoint
-- Makes work items: for the targets at `positions`, the given `stages`, and for `first_count` targets from
-- `first_position` on, their first. Payloads are joined as text, since no JSON function can take apart a value that
-- holds \u0000. The planner's switches are off because these tables grow by 100,000 rows between two analyses.
create function signalbox.start_items(
  fan_id bigint, positions integer[], stages integer[], first_position integer, first_count integer
) returns void
language plpgsql set enable_seqscan = off set enable_bitmapscan = off set enable_hashjoin = off
set enable_mergejoin = off set jit = off as $$
#variable_conflict use_variable
declare
  fan signalbox.fan_out := (select f from signalbox.fan_out f where f.id = fan_id);
  -- Once to each stage, and not to each item.
  settings jsonb[] := array(
    select (select c.settings from signalbox.catalogue c where c.kind = 'task' and c.name = s.task)
    from unnest(fan.stages) with ordinality as s (task, number) order by s.number);
  queues text[] := array(select coalesce(s ->> 'queue', 'default') from unnest(settings) as s);
  priorities integer[] := array(select coalesce((s ->> 'priority')::integer, 0) from unnest(settings) as s);
  rule_name text;
  chain_depth integer;
  is_held boolean;
begin
  -- The items of a rule's job are the rule's too, or their writes would fire it again without end.
  select j.rule, j.depth into rule_name, chain_depth from signalbox.job j where j.id = fan.job_id;
  is_held := exists (select from signalbox.rule r where r.name = rule_name and r.state = 'held');
  insert into signalbox.job (task, queue, priority, state, held, rule, depth, payload, concurrency_key, parent_id,
    item_of, item_position, item_stage)
  select fan.stages[i.stage + 1], queues[i.stage + 1], priorities[i.stage + 1],
    case when is_held then 'scheduled' else 'ready' end, is_held, rule_name, chain_depth, p.payload,
    signalbox.concurrency_key(settings[i.stage + 1], p.payload), fan.job_id, fan_id, i.position, i.stage
  from (
    select o.position, o.stage,
      (select t.target from signalbox.fan_out_target t where t.fan_out_id = fan_id and t.position = o.position) as target,
      (select w.result from signalbox.work_item w
       where w.fan_out_id = fan_id and w.position = o.position and w.stage = o.stage - 1) as previous
    from (select * from unnest(positions, stages) as u (position, stage) order by u.position) as o
    union all
    select t.position, t.first_stage, t.target, t.previous from signalbox.fan_out_target t
    where t.fan_out_id = fan_id and t.position >= first_position and t.position < first_position + first_count
  ) as i,
  lateral (
    select concat('{"target":', i.target, ',"input":', fan.input, ',"previous":', coalesce(i.previous, 'null'), '}')::json
    offset 0
  ) as p (payload);
  perform pg_notify('signalbox', 'jobs');
end $$;
