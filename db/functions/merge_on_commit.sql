-- A deferred trigger on a transaction's first row of `keyed_write`. Above `read committed`, meeting another writer's job
-- would fail the transaction, so its rows are left for a node.
create or replace function signalbox.merge_on_commit() returns trigger
language plpgsql security definer set search_path = pg_catalog, pg_temp set enable_seqscan = off set jit = off as $$
begin
  perform set_config('signalbox.merging', 'off', true);
  if current_setting('transaction_isolation') = 'read committed' then
    perform signalbox.merge_writes(array_agg(task), array_agg(key), 100)
    from (select distinct w.task, w.key from signalbox.keyed_write w where w.id >= new.id and w.writer = new.writer) as own;
  end if;
  return null;
end $$;
