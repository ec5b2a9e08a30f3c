-- A compressed payload may be 90 times its stored size, and measuring it would mean reading it.
create or replace function signalbox.payload_weight(payload json) returns integer language sql stable as $$
  select pg_column_size(payload) * case when pg_column_compression(payload) is null then 1 else 16 end
$$;
