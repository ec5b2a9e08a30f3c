alter table signalbox.subscription add column dropped_at timestamp with time zone,
  add column secret_changed_at timestamp with time zone;
--> statement-breakpoint
alter table signalbox.delivery add column resume_until timestamp with time zone;
--> statement-breakpoint
alter table signalbox.report add column source bytea;
--> statement-breakpoint
-- What a report is made from. One whose source differs from its subscription's is rendered again.
create function signalbox.report_source(task text, params json) returns bytea
language sql stable as $$
  select sha256(convert_to(task || ' ' || params::text, 'UTF8'))
$$;
--> statement-breakpoint
-- The reports that may yet be sent. A delivery's first job is the one that rendered it, unless it was rerun.
update signalbox.report r set source = coalesce(
  (select signalbox.report_source(h.task, h.payload) from signalbox.job_history h
   where h.id = coalesce(j.rerun_of, d.job_id) limit 1),
  signalbox.report_source(coalesce(j.first_task, j.task), j.payload))
from signalbox.delivery d left join signalbox.job j on j.id = d.job_id
where d.id = r.delivery_id and d.state <> 'delivered';
--> statement-breakpoint
create table signalbox.expired_deliveries (
  subscription_id bigint primary key,
  name text not null,
  first_due_at timestamp with time zone not null,
  last_due_at timestamp with time zone not null
);
--> statement-breakpoint
-- What has expired already is not known. It was due before the oldest record of its subscription that is left.
insert into signalbox.expired_deliveries (subscription_id, name, first_due_at, last_due_at)
select s.id, s.name, '1970-01-01 00:00+00', least(expired.before, (
  select min(d.due_at) - interval '1 second' from signalbox.delivery d
  where d.subscription_id = s.id and d.origin = 'schedule' and d.reruns = 0))
from signalbox.subscription s, (
  select now() - coalesce(min((settings #>> '{retention,deliveries}')::float8), 2592000000) * interval '1 ms' as before
  from signalbox.catalogue where kind = 'engine') expired
where s.created_at < expired.before;
--> statement-breakpoint
-- A trigger, so that it also sees what a node of the release before this one deletes.
create function signalbox.note_expired_deliveries() returns trigger
language plpgsql set search_path = pg_catalog, pg_temp as $$
begin
  insert into signalbox.expired_deliveries as e (subscription_id, name, first_due_at, last_due_at)
  select subscription_id, (array_agg(name order by id desc))[1], min(due_at), max(due_at) from expired
  where origin <> 'run-now' and (job_id is not null or state = 'delivered')
  group by subscription_id order by subscription_id
  on conflict (subscription_id) do update
  set name = excluded.name, first_due_at = least(e.first_due_at, excluded.first_due_at),
      last_due_at = greatest(e.last_due_at, excluded.last_due_at);
  return null;
end $$;
--> statement-breakpoint
create trigger note_expired_deliveries after delete on signalbox.delivery
  referencing old table as expired for each statement execute function signalbox.note_expired_deliveries();
--> statement-breakpoint
-- A delivery that has ended already, by a pause or with nothing to send, stays as it is when its job ends.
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
  where d.id = new.delivery_id and d.job_id = new.id and d.state = 'pending'
  returning d.in_turn into was_in_turn;

  if was_in_turn then perform pg_notify('signalbox', 'schedules'); end if;
  return null;
end $$;
