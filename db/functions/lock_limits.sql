-- Claims under any limit take turns on one lock, held to their commit, and count after they have it. Returns false
-- rather than wait long, so that its holder cannot hold up the queues that have no limit.
create or replace function signalbox.lock_limits() returns boolean language plpgsql set lock_timeout = '500ms' as $$
begin
  lock table signalbox.lock_limits in share update exclusive mode;
  return true;
exception when lock_not_available then
  return false;
end $$;
