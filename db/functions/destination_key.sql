-- Only a node of 0.1.0 calls it. That one names it whenever it puts a job back, as it must do to stop gracefully.
create or replace function signalbox.destination_key(delivery_id bigint) returns text language sql stable as $$
  select coalesce((
    select case s.destination ->> 'type' when 'webhook' then left(lower(substring(s.target from '://([^/?#]+)')), 200)
      else s.destination ->> 'type' end
    from signalbox.delivery d join signalbox.subscription s on s.id = d.subscription_id where d.id = delivery_id), '(none)')
$$;
