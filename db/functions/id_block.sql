-- The ids of a batch lie in one block, so a job is found by reading the batches of its block. It is inlined.
create or replace function signalbox.id_block(id bigint) returns bigint language sql immutable as $$
  select id >> 14
$$;
