-- Whether another table has taken the name that a rule watches. A view in its place does not count, since writes
-- through it may still reach `relation`. Names are looked up as they are now, whatever the writer's snapshot.
create or replace function signalbox.rule_table_replaced(relation regclass, watched_schema text, watched_table text) returns boolean
language plpgsql stable as $$
declare
  watched regclass;
begin
  if has_schema_privilege(to_regnamespace(watched_schema), 'usage') is not true then return false; end if;
  watched := to_regclass(watched_table);
  if watched is null or watched = coalesce(pg_partition_root(relation), relation) or watched = relation then
    return false;
  end if;
  return watched not in (select pg_partition_ancestors(relation))
    and exists (select from pg_class where oid = watched and relkind in ('r', 'p'));
end $$;
