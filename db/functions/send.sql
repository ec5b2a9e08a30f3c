-- Public: sends a message from any language, in the caller's transaction. The caller needs only USAGE on the schema.
create or replace function signalbox.send(key text, data jsonb default '{}') returns bigint
language plpgsql security definer set search_path = pg_catalog, pg_temp set standard_conforming_strings = on as $$
declare
  body text := coalesce(data, '{}')::text;
  fault text;
begin
  if key is null or length(key) not between 1 and 200 then
    fault := 'key: expected text of 1 to 200 characters';
  elsif not signalbox.is_utf8(concat(key, body)) then
    fault := 'the key or the data holds text that is not UTF-8. Convert it first';
  elsif octet_length(body) > 1048576 then
    fault := format('data is %s bytes, past the limit of 1 MiB', octet_length(body));
  elsif data @? 'strict $.**{64} ? (@.type() == "object" || @.type() == "array")' then
    fault := 'data is nested deeper than the limit of 64 levels';
  end if;
  if fault is not null then
    raise exception 'signalbox.send: %', fault using errcode = 'invalid_parameter_value';
  end if;
  return signalbox.add_message(key, body);
end $$;
