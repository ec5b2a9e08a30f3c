-- When a node's lease ends. Its row is rewritten several times a second, and an old transaction keeps every version.
-- Read backwards, the index gives the newest first.
create or replace function signalbox.lease_end(node bigint) returns timestamptz language plpgsql stable as $$
begin
  return (select n.lease_until from signalbox.node n where n.id between node and node order by n.id desc limit 1);
end $$;
