-- Takes one of the engine's locks until the transaction ends, if it is free. See db/locks.ts.
create or replace function signalbox.try_lock(name text) returns boolean language plpgsql as $$
begin
  execute format('lock table signalbox.%I in share update exclusive mode nowait', 'lock_' || name);
  return true;
exception when lock_not_available then
  return false;
end $$;
