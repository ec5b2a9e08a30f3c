-- Whether a live node has this task or check-in in its config.
create or replace function signalbox.is_on_live_node(kind text, name text) returns boolean language sql stable as $$
  select exists (
    select from signalbox.node n
    where n.lease_until > now() and n.declares -> case $1 when 'task' then 'tasks' else 'checkIns' end ? $2)
$$;
