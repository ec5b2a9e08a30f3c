-- What the library calls, with input that it has checked. It takes and returns plain text, which every driver
-- can carry. Each member of `options` is for a run of jobs. The payloads come apart from them, since no JSON function
-- can take apart a value that holds \u0000: one to a line, with a form feed between runs. Returns the ids in order,
-- between commas.
create or replace function signalbox.add_jobs(options text, payloads text) returns text
language plpgsql security definer set search_path = pg_catalog, pg_temp set jit = off as $$
declare
  runs jsonb := options::jsonb;
  first jsonb := runs -> 0;
  moment timestamptz := clock_timestamp();
  ids bigint[];
begin
  if jsonb_array_length(runs) = 1 and strpos(payloads, E'\n') = 0 and not first ? 'debounce' then
    return signalbox.add_job(signalbox.job_of(first ->> 'task', payloads::json, first ->> 'queue',
      (first ->> 'priority')::integer, (first ->> 'runAt')::timestamptz, first ->> 'key', first ->> 'traceparent',
      tags => first -> 'tags'),
      first ->> 'keyMode' is not distinct from 'replace');
  end if;

  if not runs @? '$[*].key' then
    ids := signalbox.insert_jobs(array(
      select signalbox.job_of(r.task, queue => r.queue, priority => r.priority, run_at => coalesce(r."runAt", moment),
        trace => r.traceparent, tags => r.tags, payloads => string_to_array(r.payloads, E'\n')::json[])
      from rows from (
        jsonb_to_recordset(runs) as (task text, queue text, priority integer, "runAt" timestamptz, traceparent text, tags jsonb),
        string_to_table(payloads, E'\f')
      ) with ordinality as r (task, queue, priority, "runAt", traceparent, tags, payloads, position)
      order by r.position));
    perform pg_notify('signalbox', topic) from (
      select distinct case when r."runAt" > moment then 'scheduled' else 'jobs' end
      from jsonb_to_recordset(runs) as r ("runAt" timestamptz) offset 0) as topics (topic)
    where signalbox.may_notify(topic);
    return array_to_string(ids, ',');
  end if;

  -- Two batches that share keys would deadlock if each locked them in its own order.
  insert into signalbox.job_key as k (task, key)
  select distinct r.task, r.key from jsonb_to_recordset(runs) as r (task text, key text)
  where r.key is not null order by 1, 2
  on conflict (task, key) do update set job_id = k.job_id;
  return (
    select string_agg(id::text, ',' order by position, number) from (
      select r.position, p.number, case when r.debounce is null then
        signalbox.add_job(signalbox.job_of(r.task, p.line::json, r.queue, r.priority, r."runAt", r.key, r.traceparent, tags => r.tags),
          r."keyMode" is not distinct from 'replace')
      else
        signalbox.debounce_job(signalbox.job_of(r.task, p.line::json, r.queue, r.priority, null, r.key, r.traceparent, tags => r.tags),
          (r.debounce ->> 'wait')::float8, (r.debounce ->> 'max')::float8)
      end as id
      from rows from (
        jsonb_to_recordset(runs)
          as (task text, queue text, priority integer, "runAt" timestamptz, key text, "keyMode" text, traceparent text, tags jsonb,
            debounce jsonb),
        string_to_table(payloads, E'\f')
      ) with ordinality as r (task, queue, priority, "runAt", key, "keyMode", traceparent, tags, debounce, payloads, position),
      string_to_table(r.payloads, E'\n') with ordinality as p (line, number)
    ) as added);
end $$;
