-- A trigger, so that no statement can make a job ready, or move it in its lane, where nodes would not look for it.
create or replace function signalbox.stamp_readied() returns trigger language plpgsql as $$
begin
  new.readied := pg_current_xact_id();
  return new;
end $$;
