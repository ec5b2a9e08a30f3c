-- Whether a payload is within the limits on size and nesting.
create or replace function signalbox.rule_payload_fits(payload text) returns boolean
language plpgsql immutable as $$
declare
  brackets text;
begin
  if octet_length(payload) > 1048576 then return false; end if;
  if octet_length(payload) - octet_length(replace(replace(payload, '{', ''), '[', '')) <= 64 then return true; end if;
  brackets := regexp_replace(regexp_replace(payload, E'\\\\.', '', 'g'), '"[^"]*"', '', 'g');
  brackets := translate(regexp_replace(brackets, '[^][{}]+', '', 'g'), '{}', '[]');
  -- Each pass takes off the innermost level.
  for level in 1..64 loop
    brackets := replace(brackets, '[]', '');
    if brackets = '' then return true; end if;
  end loop;
  return false;
end $$;
