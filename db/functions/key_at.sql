-- The value at a dotted path in a payload, as a concurrency key. Jobs that lack it share one key.
create or replace function signalbox.key_at(payload json, path text) returns text
language plpgsql immutable set standard_conforming_strings = on as $$
declare
  value text;
begin
  begin
    value := payload #>> string_to_array(path, '.');
  exception when untranslatable_character or invalid_text_representation then
    -- No JSON function can take apart a value that holds \u0000, or half a surrogate pair.
    value := regexp_replace(payload::text, '\\u(0000|d[89a-f]..)', '\\ufffd', 'gi')::json #>> string_to_array(path, '.');
  end;
  if length(value) > 200 then
    -- A SQL_ASCII database counts bytes, and may cut a character in two.
    return case when signalbox.is_utf8(left(value, 160)) then left(value, 160) else '' end || md5(value);
  end if;
  return coalesce(nullif(value, ''), '(none)');
end $$;
