-- What is wrong with the `debounce` of an enqueue's options, or null. lib/model/jobs/job-request.ts has the same rules.
create or replace function signalbox.debounce_fault(options jsonb) returns text language plpgsql immutable as $$
declare
  debounce jsonb := options -> 'debounce';
  wait_ms numeric := signalbox.duration_ms(debounce -> 'wait');
  max_ms numeric := signalbox.duration_ms(debounce -> 'max');
  expected constant text := 'expected a duration from 1 ms to 30 d, such as "5s", or milliseconds';
begin
  if jsonb_typeof(debounce) <> 'object' then return 'expected an object such as {"wait": "5s", "max": "1m"}'; end if;
  return case
    when debounce - 'wait' - 'max' <> '{}' then 'unknown key. Known keys: wait, max'
    when (wait_ms between 1 and 30 * 864e5) is not true then 'wait: ' || expected
    when debounce ->> 'max' is not null and (max_ms between 1 and 30 * 864e5) is not true then 'max: ' || expected
    when max_ms < wait_ms then 'max: cannot be less than wait'
    when options ->> 'key' is null then 'needs a key'
    when options ->> 'runAt' is not null then 'cannot go with runAt, since it sets the due time itself'
    when options ->> 'keyMode' = 'keep' then 'cannot go with keyMode "keep", since it replaces the waiting job''s payload'
  end;
end $$;
