-- signalbox: older releases must stop
-- A delivery and a write now end in their features' hooks, which an older release does not run. For a job that one
-- ends nonetheless, a node runs the hook afterwards.
drop function signalbox.finish_delivery(), signalbox.finish_write() cascade;
--> statement-breakpoint
-- Only a node of 0.1.0 calls it. That one names it whenever it puts a job back, as it must do to stop gracefully.
create or replace function signalbox.destination_key(delivery_id bigint) returns text language sql stable as $$
  select coalesce((
    select case s.destination ->> 'type' when 'webhook' then left(lower(substring(s.target from '://([^/?#]+)')), 200)
      else s.destination ->> 'type' end
    from signalbox.delivery d join signalbox.subscription s on s.id = d.subscription_id where d.id = delivery_id), '(none)')
$$;
--> statement-breakpoint
-- A destination now declares its own limit key.
drop function signalbox.key_of_destination;
