-- What the messages of one fault have in common: their first line, less each word with a digit in it.
create or replace function signalbox.error_pattern(message text) returns text
language sql immutable as $$
  select regexp_replace(left(split_part(message, E'\n', 1), 200), '[\w-]*\d[\w-]*', '0', 'g')
$$;
