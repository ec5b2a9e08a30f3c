-- For the statements that start work. A process learns of a hold only at its next look, and the database may have been
-- replaced under it since the last.
create or replace function signalbox.is_held(own_environment text) returns boolean language plpgsql stable as $$
declare
  own_mark uuid := signalbox.storage_mark();
begin
  return own_mark is null
    or exists (select from signalbox.identity where mark <> own_mark or environment <> own_environment);
end $$;
