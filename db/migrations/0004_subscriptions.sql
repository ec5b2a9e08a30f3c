-- The concurrency key of a delivery's send: a webhook's host and port, or else the type of its destination.
create function signalbox.destination_key(delivery_id bigint) returns text
language sql stable as $$
  select coalesce((
    select case s.destination ->> 'type'
      when 'webhook' then left(lower(substring(s.target from '://([^/?#]+)')), 200) else s.destination ->> 'type' end
    from signalbox.delivery d join signalbox.subscription s on s.id = d.subscription_id
    where d.id = delivery_id), '(none)')
$$;
--> statement-breakpoint
-- A delivery ends in the transaction that ends its job, so the two can never disagree.
create function signalbox.finish_delivery() returns trigger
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

  update signalbox.delivery d set finished_at = new.finished_at, (state, cause, error) = (
    select case when arrived then 'delivered' else 'failed' end,
      case
        when arrived then null
        when new.state <> 'failed' then new.state
        when fault_name = 'DeliveryError' and fault_code is not null then fault_code
        when new.outcome = 'lost' then 'node-lost'
        when exists (select from signalbox.report r where r.delivery_id = d.id) then 'send-failed'
        when new.outcome = 'timeout' then 'render-timeout'
        else 'render-failed'
      end,
      case
        when arrived then null
        when new.state <> 'failed' then 'Its job was ' || new.state || coalesce(' by ' || new.stop_by, '')
        else fault_message
      end
    -- A kill that comes after the destination has taken the report does not undo that.
    from (select new.state = 'completed' or d.sent_at is not null as arrived) outcome)
  where d.id = new.delivery_id and d.job_id = new.id
  returning d.in_turn into was_in_turn;

  if was_in_turn then perform pg_notify('signalbox', 'schedules'); end if;
  return null;
end $$;
--> statement-breakpoint
create trigger finish_delivery after insert on signalbox.job_history
  for each row when (new.delivery_id is not null) execute function signalbox.finish_delivery();
