-- The second half of a claim: gives the locked rows to a node. Plain jobs that are alike leave their rows for a batch,
-- if they are enough to be worth one. The others keep theirs. Each row returned has some jobs of one lane, as
-- lib/engine/store/claim/claim.ts describes, and their payloads with \x1e between. Run it by indexes alone.
create or replace function signalbox.take_jobs(node bigint, claim bigint, plain tid[], others tid[])
returns table (jobs json, ids text, due_us text, payloads text) language plpgsql set work_mem = '32MB' as $$
#variable_conflict use_column
declare
  least_batch constant integer := 16;
begin
  if cardinality(plain) >= least_batch then
    return query
    with batch as materialized (
      select nextval('signalbox.job_batch_id_seq') as id, queue, task, priority, rule, name, depth, min(id) as first_id,
        max(id) as last_id, array_agg(ctid) as rows, array_agg(id) as ids, array_agg(created_at) as created_at,
        array_agg(run_at) as run_at, array_agg(tags) as tags, array_agg(trace) as traces, count(trace) > 0 as traced,
        array_agg(signalbox.due_us(run_at)) as due_us,
        array_agg(octet_length(payload)) as sizes, string_agg(payload, E'\x1e') as payloads
      from (
        select ctid, id, queue, task, priority, rule, name, depth, created_at, run_at, tags, trace, payload::text
        from signalbox.live_job where ctid = any (plain) offset 0) as j
      group by queue, task, priority, rule, name, depth, signalbox.id_block(id) having count(*) >= least_batch
    ), gone as (
      delete from signalbox.live_job where ctid = any (array(select unnest(rows) from batch))
    ), stored as (
      insert into signalbox.job_batch
        (id, claimed_at, priority, name, depth, ids, created_at, run_at, tags, traces, offsets, payloads)
      select id, now(), priority, name, depth, ids, created_at, run_at, tags, traces,
        0 || array(select (sum(size + 1) over (rows unbounded preceding))::integer from unnest(sizes) as size),
        convert_to(payloads, 'UTF8')
      from batch
    ), claimed as (
      insert into signalbox.job_claim (batch_id, claimed_at, claim, node_id, queue, task, rule, first_id, last_id, open)
      select id, now(), take_jobs.claim, node, queue, task, rule, first_id, last_id, int4multirange(int4range(1, cardinality(ids), '[]'))
      from batch
    )
    select json_build_object('queue', queue, 'task', task,
      'batch', json_build_object('id', id::text, 'priority', priority, 'rule', rule, 'name', name, 'depth', depth,
        'traces', case when traced then traces end)), ids::text, due_us::text, payloads
    from batch;
  end if;

  return query
  with claimed as (
    update signalbox.live_job set state = 'prefetched', node_id = node, claim = take_jobs.claim, claimed_at = now()
    where ctid = any (plain || others) returning *)
  select json_build_object('queue', queue, 'task', task, 'priorities', array_agg(priority),
      'rare', json_object_agg(id, json_build_object('attempts', attempts, 'failures', failures, 'losses', losses,
          'retries', retries, 'keyed', key is not null or retries is not null,
          'name', name, 'rule', rule, 'depth', depth, 'deliveryId', delivery_id::text,
          'itemOf', item_of::text, 'resumed', resumed, 'trace', trace))
        filter (where attempts + failures + losses > 0 or coalesce(key, name, rule, resumed, trace) is not null
          or coalesce(delivery_id, item_of, depth, retries) is not null)),
    array_agg(id)::text, array_agg(signalbox.due_us(run_at))::text, string_agg(coalesce(step_payload, payload)::text, E'\x1e')
  from claimed group by queue, task;
end $$;
