-- The ranges of claims under which each node may hold jobs. An old transaction keeps an index entry for every job that a
-- node has ever held, and a read by these ranges steps over none of those. It keeps every version of a node's row too, so
-- the nodes are read backwards, one by one, as in `lease_end`.
create or replace function signalbox.open_claims() returns table (node_id bigint, first_claim bigint, last_claim bigint)
language plpgsql stable rows 1 set enable_seqscan = off set enable_sort = off set enable_bitmapscan = off set jit = off as $$
begin
  return query
  with recursive nodes as (
    (select n.id, n.open_claims from signalbox.node n order by n.id desc limit 1)
    union all
    select next.* from nodes,
      lateral (select n.id, n.open_claims from signalbox.node n where n.id < nodes.id order by n.id desc limit 1) as next)
  select nodes.id, lower(claims), coalesce(upper(claims) - 1, 9223372036854775807) from nodes, unnest(nodes.open_claims) as claims;
end $$;
