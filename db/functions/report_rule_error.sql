-- Keeps one error of a rule's condition every ten seconds. It only ever inserts, and skips rather than waits,
-- so writers never queue behind each other however many rows fail.
create or replace function signalbox.report_rule_error(rule_name text, error_code text, error_message text) returns void
language plpgsql as $$
begin
  if exists (select from signalbox.rule_error e where e.rule = rule_name and e.at > now() - interval '10 seconds') then
    return;
  end if;
  if not pg_try_advisory_xact_lock(hashtext('signalbox.rule_error'), hashtext(rule_name)) then return; end if;
  insert into signalbox.rule_error (rule, at, code, message)
    values (rule_name, clock_timestamp(), error_code, left(error_message, 1000));
  raise warning 'Rule "%" did not fire, because its condition failed: %', rule_name, left(error_message, 1000);
end $$;
