-- Stores a message, whose input has been checked. It locks nothing, so the caller's transaction may take its time.
create or replace function signalbox.add_message(key text, data text) returns bigint
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
#variable_conflict use_variable
declare
  added bigint;
begin
  insert into signalbox.message as m (key, data) values (key, data::json::text) returning m.id into added;
  insert into signalbox.message_news (key) values (key);
  if signalbox.may_notify('steps') then perform pg_notify('signalbox', 'steps'); end if;
  return added;
end $$;
