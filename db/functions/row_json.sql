-- A sync rule's row. The path decides how a regclass and its like are written.
create or replace function signalbox.row_json(source record) returns text
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
  return to_json(source)::text;
end $$;
