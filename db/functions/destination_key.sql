-- The concurrency key of a delivery's send: a webhook's host and port, or else the type of its destination.
create or replace function signalbox.destination_key(delivery_id bigint) returns text
language sql stable as $$
  select coalesce((
    select signalbox.key_of_destination(s.destination, s.target)
    from signalbox.delivery d join signalbox.subscription s on s.id = d.subscription_id
    where d.id = delivery_id), '(none)')
$$;
