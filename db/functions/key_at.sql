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
  return case when length(value) > 200 then left(value, 160) || md5(value) else coalesce(nullif(value, ''), '(none)') end;
end $$;
