-- What a rule's trigger calls. Triggers that earlier releases installed do too, so its signature is fixed.
create or replace function signalbox.enqueue_rule_job(
  rule_name text, task_name text, is_held boolean, chain_depth integer, job_payload json
) returns void
language plpgsql as $$
declare
  ids bigint[];
  fault json;
begin
  if not signalbox.is_utf8(job_payload::text) then
    job_payload := regexp_replace(job_payload::text, E'[^\\x01-\\x7f]', '?', 'g');
    fault := json_build_object('name', 'RuleEncodingError', 'code', 'rule-encoding', 'message', format(
      'Rule "%s" was not run: the row holds text that is not UTF-8. This payload has "?" for each byte outside ASCII. '
      'Convert the text, or leave its column out of the rule''s select.', rule_name));
  elsif chain_depth > 10 then
    fault := json_build_object('name', 'RuleChainError', 'code', 'rule-depth', 'message', format(
      'Rule "%s" was not run: a chain of rules stops at depth 10. Rules are probably firing each other in a '
      'circle; give one of them a condition or columns.', rule_name));
  end if;
  if fault is not null then
    perform signalbox.make_history_partitions(now());
    insert into signalbox.job_history
      (id, finished_at, run_at, created_at, priority, attempts, retention, state, task, queue, payload, name, rule, depth, error)
    select nextval('signalbox.job_id_seq'), now(), now(), now(), r.priority, 0, 'failed', 'failed', task_name, r.queue,
      job_payload, 'ASYNC: ' || rule_name, rule_name, chain_depth, fault
    from signalbox.task_route(task_name) r;
    return;
  end if;
  -- An assignment starts no plan, as `perform` would.
  ids := signalbox.insert_jobs(array[signalbox.job_of(task_name, job_payload, run_at => now(), held => is_held,
    name => 'ASYNC: ' || rule_name, rule => rule_name, depth => chain_depth)]);
  if not is_held and signalbox.may_notify('jobs') then perform pg_notify('signalbox', 'jobs'); end if;
end $$;
