-- Null until the view has been filled, which a restore does last.
create or replace function signalbox.storage_mark() returns uuid language plpgsql as $$
begin
  if not (select relispopulated from pg_catalog.pg_class where oid = 'signalbox.storage'::regclass) then
    return null;
  end if;
  return (select mark from signalbox.storage);
end $$;
