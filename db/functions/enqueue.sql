-- Public: enqueues from any language, in the caller's transaction. The caller needs only USAGE on the schema.
create or replace function signalbox.enqueue(task text, payload jsonb default '{}', options jsonb default '{}') returns bigint
language plpgsql security definer set search_path = pg_catalog, pg_temp set standard_conforming_strings = on as $$
declare
  body text := coalesce(payload, '{}')::text;
  option record;
  fault text;
  job signalbox.new_job;
begin
  if task is null or length(task) not between 1 and 200 then
    fault := 'task: expected a name of 1 to 200 characters';
  elsif not signalbox.is_utf8(concat(task, body, options)) then
    fault := 'the task, the payload or the options hold text that is not UTF-8. Convert it first';
  elsif octet_length(body) > 1048576 then
    fault := format('payload is %s bytes, past the limit of 1 MiB', octet_length(body));
  elsif payload @? 'strict $.**{64} ? (@.type() == "object" || @.type() == "array")' then
    fault := 'payload is nested deeper than the limit of 64 levels';
  elsif jsonb_typeof(options) <> 'object' then
    fault := 'options: expected a JSON object';
  elsif options ->> 'keyMode' is not null and options ->> 'key' is null then
    fault := 'options.keyMode: needs a key';
  elsif options <> '{}' then
    for option in select o.key, jsonb_typeof(o.value) as type, o.value #>> '{}' as text from jsonb_each(options) o loop
      fault := 'options.' || left(option.key, 100) || ': ' || case
        when option.key not in ('queue', 'priority', 'runAt', 'key', 'keyMode', 'debounce', 'tags', 'traceparent')
          then 'unknown key. Known keys: queue, priority, runAt, key, keyMode, debounce, tags, traceparent'
        when option.type = 'null' then null
        when option.key in ('queue', 'key') and (option.type <> 'string' or length(option.text) not between 1 and 200)
          then 'expected a string of 1 to 200 characters'
        when option.key = 'debounce' then signalbox.debounce_fault(options)
        when option.key = 'tags' then signalbox.tags_fault(options -> 'tags')
        when option.key = 'keyMode' and option.text not in ('keep', 'replace') then 'expected "keep" or "replace"'
        when option.key = 'traceparent' and option.text !~ '^00-(?!0{32})[0-9a-f]{32}-(?!0{16})[0-9a-f]{16}-[0-9a-f]{2}$'
          then 'expected a W3C traceparent, "00-<32 hex digits>-<16 hex digits>-<2 hex digits>"'
        when option.key = 'priority' and (case when option.type = 'number' and option.text ~ '^-?\d+$'
          then abs(option.text::numeric) > 2147483647 else true end)
          then 'expected a whole number from -2147483647 to 2147483647'
        when option.key = 'runAt' and option.text !~ '^\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d(:?\d\d)?)$'
          then 'expected a time in ISO 8601 with its zone, such as "2030-01-31T08:30:00Z"'
      end;
      exit when fault is not null;
    end loop;
  end if;
  if fault is not null then
    raise exception 'signalbox.enqueue: %', fault using errcode = 'invalid_parameter_value';
  end if;
  job := signalbox.job_of(task, body::json, options ->> 'queue', (options ->> 'priority')::integer,
    (options ->> 'runAt')::timestamptz, options ->> 'key', options ->> 'traceparent',
    tags => case when options ->> 'tags' is not null then (select jsonb_object_agg(key, value) from jsonb_each_text(options -> 'tags')) end);
  if options ->> 'debounce' is not null then
    return signalbox.debounce_job(job, signalbox.duration_ms(options #> '{debounce,wait}'), signalbox.duration_ms(options #> '{debounce,max}'));
  end if;
  return signalbox.add_job(job, options ->> 'keyMode' is not distinct from 'replace');
end $$;
