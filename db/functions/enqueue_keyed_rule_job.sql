-- What the trigger of a rule with a `key` calls. Taking the key's turn here would deadlock two writers that meet the same
-- keys in another order, and a statement that met one key in many rows would rewrite its job for each. So the write is
-- only noted, and `merge_on_commit` makes the jobs.
create or replace function signalbox.enqueue_keyed_rule_job(
  rule_name text, task_name text, is_held boolean, chain_depth integer, job_payload json, job_key text, wait_ms float8, max_ms float8
) returns void
language plpgsql as $$
declare
  is_first boolean := current_setting('signalbox.merging', true) is distinct from 'on';
begin
  if chain_depth > 10 or not signalbox.is_utf8(job_payload::text) or job_key is null and wait_ms is null then
    perform signalbox.enqueue_rule_job(rule_name, task_name, is_held, chain_depth, job_payload);
  elsif job_key is null then
    -- It waits too, so that it does not overtake the jobs of earlier writes.
    perform signalbox.insert_jobs(array[signalbox.job_of(task_name, job_payload, held => is_held,
      run_at => clock_timestamp() + wait_ms * interval '1 ms', name => 'ASYNC: ' || rule_name, rule => rule_name, depth => chain_depth)]);
    if signalbox.may_notify('scheduled') then perform pg_notify('signalbox', 'scheduled'); end if;
  else
    if job_key = '' or length(job_key) > 200 or not signalbox.is_utf8(job_key) then
      job_key := case when signalbox.is_utf8(left(job_key, 160)) then left(job_key, 160) else '' end || md5(job_key);
    end if;
    if is_first then perform set_config('signalbox.merging', 'on', true); end if;
    insert into signalbox.keyed_write (is_first, task, key, rule, depth, wait_ms, max_ms, payload)
    values (is_first, task_name, job_key, rule_name, chain_depth, wait_ms, max_ms, job_payload);
  end if;
end $$;
