-- Whether a batch can hold all that there is to know of a ready job. One that a feature may own is not plain. It is inlined.
create or replace function signalbox.is_plain(j signalbox.live_job) returns boolean language sql stable as $$
  select j.attempts + j.failures + j.losses = 0 and j.concurrency_key = ''
    and coalesce(j.parent_id, j.rerun_of, j.delivery_id, j.item_of) is null and j.unrouted is null and j.retries is null
    and coalesce(j.key, j.first_task, j.waits_for, j.resumed) is null and j.step_payload is null and j.has_steps is null
$$;
