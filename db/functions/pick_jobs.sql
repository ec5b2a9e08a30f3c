-- The first half of a claim: chooses the jobs that `lanes` ask for, as far as `limits` and keys allow, and locks them.
-- lib/engine/store/claim/claim.ts describes both, and the `report`. A node without its lease gets none, and one that is
-- held for its `environment` only those of `foreground` tasks. Run it by indexes alone.
create or replace function signalbox.pick_jobs(
  node bigint, claim bigint, environment text, lanes jsonb, limits jsonb, foreground text[],
  out plain tid[], out others tid[], out report json
) language plpgsql as $$
#variable_conflict use_variable
declare
  -- Of payloads, as they are stored. The job that passes it is the last.
  bytes_left bigint := 4 * 2 ^ 20;
  held boolean := signalbox.is_held(environment);
  may_limit boolean := false;
  room integer[];
  frees_in_ms float8[];
  spent integer[] := array_fill(0, array[jsonb_array_length(limits)]);
  lane record;
  wanted integer;
  under integer;
  open_jobs tid[];
  walk record;
  taken jsonb;
  named json;
  keyed_tasks text[] := '{}';
  picked record;
  keyed json[] := '{}';
  rated json[] := '{}';
begin
  if (signalbox.lease_end(node) > now()) is not true then return; end if;
  if limits <> '[]' or lanes @? '$[*].keys' then may_limit := signalbox.lock_limits(); end if;
  if may_limit and limits <> '[]' then
    select array_agg((limits -> (u.number::integer - 1) ->> 'max')::integer - u.used), array_agg(u.frees_in_ms)
    into room, frees_in_ms from (select * from signalbox.limit_usage(limits, foreground) order by number) as u;
  end if;

  for lane in
    select * from jsonb_to_recordset(lanes) as l (queue text, task text, count integer, look integer, "worstPriority" integer,
      priority integer, "runAt" timestamptz, id bigint, batched boolean, limits integer[], keys jsonb)
  loop
    exit when bytes_left <= 0;
    continue when held and lane.task <> all (foreground) or not may_limit and (lane.limits <> '{}' or lane.keys is not null);
    wanted := lane.count;
    foreach under in array lane.limits loop
      wanted := greatest(0, least(wanted, room[under] - spent[under]));
    end loop;

    open_jobs := null;
    if lane.keys is not null then
      -- A task's keys hold in every queue, and what this claim has picked does not count as claimed yet.
      taken := null;
      if lane.task = any (keyed_tasks) then
        select jsonb_object_agg(key, jobs) into taken from (
          select j.concurrency_key as key, count(*) as jobs from signalbox.live_job j
          where j.ctid = any (others) and j.task is not distinct from lane.task group by 1) as by_key;
      end if;
      keyed_tasks := keyed_tasks || lane.task;
      if lane.keys ? 'rate' then
        select * into open_jobs, named from signalbox.rated_jobs(lane.queue, lane.task, lane.keys, taken, wanted);
        if (lane.keys #>> '{rate,priority}')::integer > lane."worstPriority" then wanted := 0; end if;
      else
        walk := signalbox.keyed_jobs(lane.queue, lane.task, lane.priority, lane.keys, taken, wanted + lane.look);
        open_jobs := walk.jobs;
        if walk.priority > lane."worstPriority" then wanted := 0; end if;
      end if;
    end if;

    select array_agg(ctid) filter (where batched) as plain, array_agg(ctid) filter (where not batched) as others,
      count(*)::integer as count, coalesce(sum(bytes), 0) as bytes into picked
    from (
      -- A larger payload is compressed in a row of its own, and would not be in a batch.
      select ctid, bytes, is_plain and bytes <= 2000 as batched, sum(bytes) over (rows unbounded preceding) - bytes as bytes_before
      from (
        select * from (
          select j.ctid, lane.batched and signalbox.is_plain(j) as is_plain,
            signalbox.payload_weight(coalesce(j.step_payload, j.payload)) as bytes
          from signalbox.live_job j
          where open_jobs is null and j.state = 'ready' and j.queue = lane.queue and j.task = lane.task
            and (j.priority, j.run_at, j.id) >= (lane.priority, lane."runAt", lane.id) and j.priority <= lane."worstPriority"
          order by j.priority, j.run_at, j.id limit wanted for update skip locked) as in_order
        union all
        select * from (
          select j.ctid, false, signalbox.payload_weight(coalesce(j.step_payload, j.payload)) from signalbox.live_job j
          where j.ctid = any (open_jobs[:wanted]) and j.state is not distinct from 'ready' for update skip locked) as by_key) as locked) as weighed
    where bytes_before < bytes_left;

    plain := plain || picked.plain;
    others := others || picked.others;
    bytes_left := bytes_left - picked.bytes;
    foreach under in array lane.limits loop
      spent[under] := spent[under] + picked.count;
    end loop;
    if lane.keys ? 'rate' then
      with started as (
        select j.id, j.concurrency_key as key from signalbox.live_job j where j.ctid = any (picked.others)
      ), counted as (
        insert into signalbox.rate_use as u (claim, kind, name, count, node_id)
        select claim, 'key of ' || lane.task, key, count(*), node from started group by key
        on conflict on constraint rate_use_claim_kind_name_pk do update set count = u.count + excluded.count)
      select rated || json_build_object('queue', lane.queue, 'task', lane.task, 'priority', lane.keys #> '{rate,priority}',
        'named', named, 'keyOf', coalesce(json_object_agg(id, key), '{}')) into rated from started;
    elsif lane.keys is not null then
      keyed := keyed || json_build_object('queue', lane.queue, 'task', lane.task, 'open', cardinality(open_jobs) - picked.count,
        'priority', walk.priority, 'more', walk.more, 'stop', walk.stop, 'after', walk.job_keys[picked.count]);
    end if;
  end loop;

  if limits @? '$[*].per' then
    insert into signalbox.rate_use (claim, kind, name, count, node_id)
    select claim, l ->> 'kind', l ->> 'name', spent[number], node
    from jsonb_array_elements(limits) with ordinality as rates (l, number) where l ? 'per' and spent[number] > 0;
  end if;
  report := json_build_object('room', room, 'spent', spent, 'freesInMs', frees_in_ms, 'keyed', keyed, 'rated', rated,
    'full', bytes_left <= 0);
end $$;
