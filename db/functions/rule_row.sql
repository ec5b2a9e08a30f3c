-- Selecting with casts, rather than editing the row's JSON, never parses a json column, which may hold \u0000.
create or replace function signalbox.rule_row(select_list text, source anyelement) returns json
language plpgsql stable as $$
declare
  result json;
begin
  execute format('select to_json(r.*) from (select %s from (select ($1).*) s) r', select_list)
    into result using source;
  return result;
end $$;
