-- What the rules' trigger functions share; lib/rules/trigger-source.ts writes one of those for each rule.
-- These run with the caller's rights and search_path, which the trigger function has fixed.

-- The cast that keeps a type's digits through JavaScript: for int8 and numeric, under any domains and arrays.
create function signalbox.rule_text_cast(type_id oid) returns text
language plpgsql stable as $$
declare
  inner_id oid;
  is_array boolean;
  suffix text := '';
begin
  loop
    if type_id in ('int8'::regtype, 'numeric'::regtype) then return '::text' || suffix; end if;
    select case when t.typtype = 'd' then t.typbasetype else t.typelem end, t.typtype <> 'd'
      into inner_id, is_array from pg_type t where t.oid = type_id;
    if coalesce(inner_id, 0) = 0 then return ''; end if;
    if is_array then suffix := '[]'; end if;
    type_id := inner_id;
  end loop;
end $$;
--> statement-breakpoint
-- The select list that makes a payload of a row `s`. It may run for each row, so built-in types skip the call above.
create function signalbox.rule_columns(relation regclass, only_these smallint[] default null) returns text
language plpgsql stable as $$
begin
  return (
    select coalesce(string_agg('s.' || quote_ident(a.attname) || case
        when a.atttypid in ('int8'::regtype, 'numeric'::regtype) then '::text'
        when a.atttypid in ('int8[]'::regtype, 'numeric[]'::regtype) then '::text[]'
        when a.atttypid < 16384 then ''
        else signalbox.rule_text_cast(a.atttypid) end, ', '), '')
    from (select * from pg_attribute
          where attrelid = relation and attnum > 0 and not attisdropped order by attnum) a
    where only_these is null or a.attnum = any (only_these));
end $$;
--> statement-breakpoint
-- Declared immutable, which it is not, so that the planner runs it once and keeps the answer in the caller's plan.
-- A plan that holds a table's id is made afresh whenever that table is altered.
create function signalbox.rule_columns_when_planned(relation regclass) returns text
language plpgsql immutable as $$
begin
  return signalbox.rule_columns(relation);
end $$;
--> statement-breakpoint
-- The columns that identify a row: the primary key, else a unique index, else every column of fixed size.
create function signalbox.rule_key(relation regclass) returns smallint[]
language sql stable as $$
  select coalesce(
    (select (i.indkey::smallint[])[0:i.indnkeyatts - 1] from pg_index i
     where i.indrelid = relation and i.indisunique and i.indisvalid and i.indpred is null and i.indexprs is null
     order by i.indisprimary desc, i.indisreplident desc, i.indexrelid limit 1),
    array(select attnum from pg_attribute where attrelid = relation and attlen > 0))
$$;
--> statement-breakpoint
-- Selecting with casts, rather than editing the row's JSON, never parses a json column, which may hold \u0000.
create function signalbox.rule_row(select_list text, source anyelement) returns json
language plpgsql stable as $$
declare
  result json;
begin
  execute format('select to_json(r.*) from (select %s from (select ($1).*) s) r', select_list)
    into result using source;
  return result;
end $$;
--> statement-breakpoint
-- Whether a payload is within the limits on size and nesting.
create function signalbox.rule_payload_fits(payload text) returns boolean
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
--> statement-breakpoint
-- The depth that a job of the rule with this tag would have, or null when the writer is that rule's own job.
-- A rule's job names itself in application_name, the one setting that a transaction pooler carries along.
create function signalbox.rule_depth(rule_tag text) returns integer
language plpgsql stable as $$
declare
  writer text := current_setting('application_name');
begin
  if writer !~ '^signalbox:[^:]*:[^:]*:[0-9a-f]{8}:[0-9]{1,4}$' then return 1; end if;
  if split_part(writer, ':', 4) = rule_tag then return null; end if;
  return split_part(writer, ':', 5)::integer + 1;
end $$;
--> statement-breakpoint
-- Keeps one error of a rule's condition every ten seconds. It only ever inserts, and skips rather than waits,
-- so writers never queue behind each other however many rows fail.
create function signalbox.report_rule_error(rule_name text, error_code text, error_message text) returns void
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
--> statement-breakpoint
create function signalbox.enqueue_rule_job(
  rule_name text, task_name text, is_held boolean, chain_depth integer, job_payload json
) returns void
language plpgsql as $$
declare
  settings jsonb := (select c.settings from signalbox.catalogue c where c.kind = 'task' and c.name = task_name);
  job_queue text := coalesce(settings->>'queue', 'default');
  job_priority integer := coalesce((settings->>'priority')::integer, 0);
begin
  if chain_depth > 10 then
    perform signalbox.make_history_partitions(now());
    insert into signalbox.job_history
      (id, finished_at, run_at, created_at, priority, attempts, retention, state, task, queue, payload, name, rule, depth, error)
    values (
      nextval('signalbox.job_id_seq'), now(), now(), now(), job_priority, 0, 'failed', 'failed', task_name, job_queue,
      job_payload, 'ASYNC: ' || rule_name, rule_name, chain_depth,
      json_build_object('name', 'RuleChainError', 'code', 'rule-depth', 'message', format(
        'Rule "%s" was not run: a chain of rules stops at depth 10. Rules are probably firing each other in a '
        'circle; give one of them a condition or columns.', rule_name)));
    return;
  end if;
  insert into signalbox.job (state, held, task, queue, priority, unrouted, payload, concurrency_key, name, rule, depth)
  values (
    case when is_held then 'scheduled' else 'ready' end, is_held, task_name, job_queue, job_priority,
    case when settings is null then 3 end, job_payload, signalbox.concurrency_key(settings, job_payload),
    'ASYNC: ' || rule_name, rule_name, chain_depth);
  if not is_held and signalbox.may_notify('jobs') then perform pg_notify('signalbox', 'jobs'); end if;
end $$;
