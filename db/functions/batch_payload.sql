-- One payload of a batch. The cost has the planner put this off until a sort and a limit have chosen the rows.
create or replace function signalbox.batch_payload(payloads bytea, own_offset integer, next_offset integer) returns json
language plpgsql stable strict cost 100 as $$
begin
  return convert_from(substring(payloads from own_offset + 1 for next_offset - own_offset - 1), 'UTF8')::json;
end $$;
