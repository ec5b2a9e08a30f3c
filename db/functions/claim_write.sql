-- Claims the write at the head of the queue, under the lock of all claims with limits. Its actor's last write
-- is out of the way from its commit on, which its caller hears of before its job has ended.
create or replace function signalbox.claim_write(node bigint, claim bigint) returns setof signalbox.live_job
language plpgsql set enable_seqscan = off set enable_bitmapscan = off set enable_sort = off set jit = off as $$
#variable_conflict use_variable
declare
  head bigint;
  actor text;
begin
  if not signalbox.try_lock('limits') then return; end if;
  select j.id, j.concurrency_key into head, actor from signalbox.live_job j
  where j.state = 'ready' and j.queue = 'foreground' and j.task = 'signalbox.write'
  order by j.priority, j.run_at, j.id limit 1 for update skip locked;
  if not found or exists (
    select from signalbox.live_job j
    where j.task = 'signalbox.write' and j.concurrency_key = actor and j.concurrency_key <> ''
      and (j.state <> 'scheduled' or j.failures > 0) and (j.id < head or j.claim is not null)
      and (select w.result is null from signalbox.sync_write w where w.job_id = j.id) is not false
  ) then return; end if;
  return query
    update signalbox.live_job j set state = 'prefetched', node_id = node, claim = claim, claimed_at = now()
    where j.id = head and signalbox.lease_end(node) > now()
    returning j.*;
end $$;
