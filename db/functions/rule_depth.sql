-- The depth that a job of the rule with this tag would have, or null when the writer is that rule's own job.
-- A rule's job names itself in application_name, the one setting that a transaction pooler carries along.
create or replace function signalbox.rule_depth(rule_tag text) returns integer
language plpgsql stable as $$
declare
  writer text := current_setting('application_name');
begin
  if writer !~ '^signalbox:[^:]*:[^:]*:[0-9a-f]{8}:[0-9]{1,4}$' then return 1; end if;
  if split_part(writer, ':', 4) = rule_tag then return null; end if;
  return split_part(writer, ':', 5)::integer + 1;
end $$;
