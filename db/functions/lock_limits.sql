-- Claims under any limit take turns on one lock, held to their commit, and count after they have it. Returns false
-- rather than wait long, so that its holder cannot hold up the queues that have no limit.
create or replace function signalbox.lock_limits() returns boolean language plpgsql set lock_timeout = '500ms' as $$
begin
  perform pg_advisory_xact_lock(hashtext('signalbox.limits'));
  return true;
exception when lock_not_available then
  return false;
end $$;
