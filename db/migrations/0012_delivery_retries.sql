alter table signalbox.subscription add column secret_env text;
--> statement-breakpoint
alter table signalbox.delivery add column retry_until timestamp with time zone;
--> statement-breakpoint
create table signalbox.written_file (
  path_hash bytea primary key,
  due_at timestamp with time zone not null,
  written_at timestamp with time zone not null default now()
);
--> statement-breakpoint
create index written_file_age on signalbox.written_file (written_at);
--> statement-breakpoint
-- The files that are there already, so that a rerun of an earlier failure leaves them alone.
insert into signalbox.written_file (path_hash, due_at)
select sha256(convert_to(regexp_replace(d.sent_to, '(^|/)(\.?/)+', '\1', 'g'), 'UTF8')), max(d.due_at)
from signalbox.subscription s join signalbox.delivery d on d.subscription_id = s.id
where s.destination ->> 'type' = 'file' and d.sent_at is not null and d.sent_to is not null
group by 1;
--> statement-breakpoint
-- What sends are limited, filtered and reported by: a webhook's host and port, or else the type.
create function signalbox.key_of_destination(destination json, target text) returns text
language sql immutable as $$
  select case destination ->> 'type'
    when 'webhook' then left(lower(substring(target from '://([^/?#]+)')), 200) else destination ->> 'type' end
$$;
--> statement-breakpoint
create or replace function signalbox.destination_key(delivery_id bigint) returns text
language sql stable as $$
  select coalesce((
    select signalbox.key_of_destination(s.destination, s.target)
    from signalbox.delivery d join signalbox.subscription s on s.id = d.subscription_id
    where d.id = delivery_id), '(none)')
$$;
--> statement-breakpoint
-- A delivery whose file holds a newer report ends as skipped, and one that an operator gave up says so.
create or replace function signalbox.finish_delivery() returns trigger
language plpgsql set search_path = pg_catalog, pg_temp as $$
declare
  fault_name text;
  fault_code text;
  fault_message text;
  was_in_turn boolean;
begin
  if new.error is not null then
    -- An error's text is the user's, and one that cannot be read must not fail a whole batch of outcomes.
    begin
      select new.error ->> 'name', new.error ->> 'code', left(new.error ->> 'message', 2000)
        into fault_name, fault_code, fault_message;
    exception when data_exception then
      fault_message := left(new.error::text, 2000);
    end;
  end if;

  update signalbox.delivery d set finished_at = new.finished_at, retry_until = null, (state, cause, error) = (
    select case when superseded then 'skipped' when arrived then 'delivered' else 'failed' end,
      case
        when superseded then d.cause
        when arrived then null
        when given_up then 'given-up'
        when new.state <> 'failed' then new.state
        when fault_name = 'DeliveryError' and fault_code is not null then fault_code
        when new.outcome = 'lost' then 'node-lost'
        when exists (select from signalbox.report r where r.delivery_id = d.id) then 'send-failed'
        when new.outcome = 'timeout' then 'render-timeout'
        else 'render-failed'
      end,
      case
        when superseded then d.error
        when arrived then null
        when given_up then 'Given up' || coalesce(' by ' || new.stop_by, '') || coalesce('. ' || d.error, '')
        when new.state <> 'failed' then 'Its job was ' || new.state || coalesce(' by ' || new.stop_by, '')
        else fault_message
      end
    -- A kill that comes after the destination has taken the report does not undo that.
    from (select new.state = 'completed' or d.sent_at is not null as arrived,
      d.cause = 'superseded' as superseded, d.dismissed and new.state <> 'failed' as given_up) outcome)
  where d.id = new.delivery_id and d.job_id = new.id
  returning d.in_turn into was_in_turn;

  if was_in_turn then perform pg_notify('signalbox', 'schedules'); end if;
  return null;
end $$;
--> statement-breakpoint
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
--> statement-breakpoint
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
