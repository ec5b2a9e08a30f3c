-- What sends are limited, filtered and reported by: a webhook's host and port, or else the type.
create or replace function signalbox.key_of_destination(destination json, target text) returns text
language sql immutable as $$
  select case destination ->> 'type'
    when 'webhook' then left(lower(substring(target from '://([^/?#]+)')), 200) else destination ->> 'type' end
$$;
