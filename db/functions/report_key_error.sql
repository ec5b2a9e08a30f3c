-- As `report_rule_error`, for a rule's `key`.
create or replace function signalbox.report_key_error(rule_name text, error_message text) returns void
language plpgsql as $$
begin
  if exists (select from signalbox.rule_error e where e.rule = rule_name and e.at > now() - interval '10 seconds') then
    return;
  end if;
  if not pg_try_advisory_xact_lock(hashtext('signalbox.rule_error'), hashtext(rule_name)) then return; end if;
  insert into signalbox.rule_error (rule, at, code, message) values (rule_name, clock_timestamp(), 'key', left(error_message, 1000));
  raise warning 'Rule "%" made a job with no key, because its key failed: %', rule_name, left(error_message, 1000);
end $$;
