-- Makes work items: for the targets at `positions`, the given `stages`, and for `first_count` targets from
-- `first_position` on, their first. Payloads are joined as text, since no JSON function can take apart a value that
-- holds \u0000. The planner's switches are off because these tables grow by 100,000 rows between two analyses.
create or replace function signalbox.start_items(
  fan_id bigint, positions integer[], stages integer[], first_position integer, first_count integer
) returns void
language plpgsql set enable_seqscan = off set enable_bitmapscan = off set enable_hashjoin = off
set enable_mergejoin = off set jit = off as $$
#variable_conflict use_variable
declare
  fan signalbox.fan_out := (select f from signalbox.fan_out f where f.id = fan_id);
  rule_name text;
  chain_depth integer;
  is_held boolean;
begin
  -- The items of a rule's job are the rule's too, or their writes would fire it again without end.
  select j.rule, j.depth into rule_name, chain_depth from signalbox.live_job j where j.id = fan.job_id;
  is_held := exists (select from signalbox.rule r where r.name = rule_name and r.state = 'held');
  perform signalbox.insert_jobs(array(
    select signalbox.job_of(fan.stages[i.stage + 1],
      concat('{"target":', i.target, ',"input":', fan.input, ',"previous":', coalesce(i.previous, 'null'), '}')::json,
      run_at => now(), held => is_held, rule => rule_name, depth => chain_depth, parent_id => fan.job_id,
      item_of => fan_id, item_position => i.position, item_stage => i.stage)
    from (
      select o.position, o.stage,
        (select t.target from signalbox.fan_out_target t where t.fan_out_id = fan_id and t.position = o.position) as target,
        (select w.result from signalbox.work_item w
         where w.fan_out_id = fan_id and w.position = o.position and w.stage = o.stage - 1) as previous
      from (select * from unnest(positions, stages) as u (position, stage) order by u.position) as o
      union all
      select t.position, t.first_stage, t.target, t.previous from signalbox.fan_out_target t
      where t.fan_out_id = fan_id and t.position >= first_position and t.position < first_position + first_count
    ) as i));
  perform pg_notify('signalbox', 'jobs');
end $$;
