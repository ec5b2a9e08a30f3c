-- The milliseconds of a duration as lib/model/duration.ts reads it, or null for what is none.
create or replace function signalbox.duration_ms(duration jsonb) returns numeric language sql immutable as $$
  select round(case jsonb_typeof(duration) when 'number' then (duration #>> '{}')::numeric when 'string' then (
    select part[1]::numeric * case part[2] when 'ms' then 1 when 's' then 1e3 when 'm' then 6e4 when 'h' then 36e5 else 864e5 end
    from regexp_match(btrim(duration #>> '{}'), '^([0-9]{1,15}(?:[.][0-9]{1,9})?) ?(ms|s|m|h|d)$') as part) end)
$$;
