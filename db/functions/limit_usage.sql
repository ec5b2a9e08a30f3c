-- How much of each limit is in use, in the order given. A claimed job is its own place under a limit, so there is no
-- counter that a crash could leave wrong. The `foreground` tasks take no place under the engine's limit.
--
-- A limit with `per` counts the starts in that many milliseconds. Those not yet known to have happened count until
-- their node's lease has ended, after which its jobs cannot start. Run it by indexes alone.
create or replace function signalbox.limit_usage(limits jsonb, foreground text[])
returns table (number bigint, used integer, frees_in_ms float8) language sql stable as $$
  with claimed as (
    select held.* from signalbox.open_claims() c, lateral (
      select queue, task, count(*) as jobs from signalbox.live_job j
      where j.node_id = c.node_id and j.claim between c.first_claim and c.last_claim group by queue, task
      union all
      select queue, task, upper(places) - lower(places) from signalbox.job_claim b, unnest(open) as places
      where b.node_id = c.node_id and b.claim between c.first_claim and c.last_claim offset 0) as held
  ), held as materialized (
    select jsonb_object_agg(scope, jobs) as by_scope from (
      select scope, sum(jobs) as jobs
      from claimed, unnest(array['queue ' || queue, 'task ' || task, case when task <> all (foreground) then 'engine' end]) as scope
      where scope is not null group by scope) as scopes)
  select l.number,
    coalesce(case when l.per is null then (select by_scope ->> case l.kind when 'engine' then l.kind else l.kind || ' ' || l.name end from held)::integer
      else starts.count::integer end, 0),
    date_part('epoch', starts.first - window_start) * 1000
  from rows from (jsonb_to_recordset(limits) as (kind text, name text, per float8)) with ordinality as l (kind, name, per, number),
    lateral (select statement_timestamp() - l.per * interval '1 ms') as w (window_start),
    lateral (
      select sum(count) as count, min(started_by) as first from (
        select u.count, u.started_by from signalbox.rate_use u
        where u.kind = l.kind and u.name = l.name and u.started_by > window_start
        union all
        select u.count, null from signalbox.rate_use u
        where u.kind = l.kind and u.name = l.name and u.started_by is null
          and signalbox.lease_end(u.node_id) > window_start) as uses) as starts
$$;
