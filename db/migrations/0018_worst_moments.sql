ALTER TABLE "signalbox"."finding" ADD COLUMN "worst" json;--> statement-breakpoint
ALTER TABLE "signalbox"."task_stat" ADD COLUMN "held_by_second" real[];--> statement-breakpoint
ALTER TABLE "signalbox"."task_rollup" ADD COLUMN "peak" real;--> statement-breakpoint
ALTER TABLE "signalbox"."task_rollup" ADD COLUMN "peak_of_all_queues" real;--> statement-breakpoint
-- The past has no seconds, so a step's peak is the highest mean among the finer steps that are still kept. Those
-- under a tenth of a worker are left out, which is nearly all of them.
with means as (
  select at, seconds, queue, task, rule, held_ms / seconds / 1000 as workers
  from signalbox.task_rollup where held_ms >= seconds * 100
  union all
  select at, 10, queue, task, rule, sum(held_ms) / 10000 from signalbox.task_stat
  group by at, queue, task, rule having sum(held_ms) >= 1000)
update signalbox.task_rollup r set peak = p.own, peak_of_all_queues = p.together
from (
  select tier, date_bin(tier * interval '1 second', at, 'epoch') as at, queue, task, rule,
    max(workers) as own, max(together) as together
  from (select *, sum(workers) over (partition by seconds, at, task, rule) as together from means) m,
    unnest(array[60, 600, 3600, 86400]) as tier
  where tier > seconds group by 1, 2, 3, 4, 5) p
where (r.seconds, r.at, r.queue, r.task, r.rule) = (p.tier, p.at, p.queue, p.task, p.rule);
--> statement-breakpoint
-- What the messages of one fault have in common: their first line, less its numbers and ids.
create function signalbox.error_pattern(message text) returns text
language sql immutable as $$
  select regexp_replace(left(split_part(message, E'\n', 1), 200), '[0-9a-f-]*[0-9][0-9a-f-]*', '0', 'g')
$$;
--> statement-breakpoint
-- Who answers for a delivery's failure: its task, its destination, or neither.
create function signalbox.fault_of_delivery(cause text) returns text
language sql immutable as $$
  select case
    when cause in ('render-failed', 'render-timeout', 'bad-report', 'report-too-large') then 'task'
    when cause in ('killed', 'node-lost') then 'neither'
    else 'destination' end
$$;
--> statement-breakpoint
-- The cause of the finding that reports a failed delivery. Those that one fix would mend share it.
create function signalbox.reason_of_delivery(cause text, error text, task text, destination text) returns text
language sql immutable as $$
  select 'failed-deliveries:' || cause || case signalbox.fault_of_delivery(cause)
    when 'task' then ':' || task || ':' || left(md5(signalbox.error_pattern(coalesce(error, ''))), 8)
    when 'destination' then coalesce(':' || destination, '')
    else '' end
$$;
--> statement-breakpoint
-- A mute of a whole cause goes on for each of the reasons that it covered.
insert into signalbox.finding_mute (cause, until, muted_by)
select distinct signalbox.reason_of_delivery(d.cause, d.error, s.task, signalbox.key_of_destination(s.destination, s.target)),
  m.until, m.muted_by
from signalbox.finding_mute m
  join signalbox.delivery d on m.cause = 'failed-deliveries:' || d.cause and d.state = 'failed' and not d.dismissed
  join signalbox.subscription s on s.id = d.subscription_id
where m.until > now()
on conflict do nothing;
