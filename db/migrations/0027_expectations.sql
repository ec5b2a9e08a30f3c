create table signalbox.application (id bigint primary key, names text[] not null);
--> statement-breakpoint
create table signalbox.expectation (
  kind text not null,
  name text not null,
  expect jsonb not null,
  application_id bigint not null,
  declared boolean not null,
  counts_from timestamptz not null,
  met_at timestamptz,
  searched_to timestamptz,
  reported_at timestamptz,
  reported_by text,
  status text,
  message text,
  constraint expectation_kind_name_pk primary key (kind, name)
);
--> statement-breakpoint
create table signalbox.expired_completion (task text primary key, finished_at timestamptz not null);
--> statement-breakpoint
-- Whether a live node has this task or check-in in its config.
create or replace function signalbox.is_on_live_node(kind text, name text) returns boolean language sql stable as $$
  select exists (
    select from signalbox.node n
    where n.lease_until > now() and n.declares -> case $1 when 'task' then 'tasks' else 'checkIns' end ? $2)
$$;
--> statement-breakpoint
-- Public: reports on work that runs elsewhere, in the caller's transaction. The caller needs only USAGE on the schema.
create or replace function signalbox.check_in(name text, status text default 'ok', message text default null) returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp set standard_conforming_strings = on as $$
#variable_conflict use_variable
declare
  fault text;
begin
  if status is null or status not in ('ok', 'failed') then
    fault := 'status: expected "ok" or "failed"';
  elsif not signalbox.is_utf8(concat(name, message)) then
    fault := 'the name or the message holds text that is not UTF-8. Convert it first';
  elsif length(message) > 10000 then
    fault := 'message: is longer than the limit of 10000 characters';
  else
    update signalbox.expectation e
    set reported_at = clock_timestamp(), reported_by = session_user, status = status, message = nullif(message, ''),
      met_at = case when status = 'ok' then clock_timestamp() else e.met_at end
    where e.kind = 'check-in' and e.name = name and (e.declared or signalbox.is_on_live_node(e.kind, e.name));
    if not found then
      fault := format('there is no check-in "%s". Declare it under checkIns in the config, and start a node', left(name, 200));
    end if;
  end if;
  if fault is not null then
    raise exception 'signalbox.check_in: %', fault using errcode = 'invalid_parameter_value';
  end if;
end $$;
