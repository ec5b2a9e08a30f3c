-- The columns that a rule's `select` names, less any that the table has lost.
create or replace function signalbox.rule_selected(relation regclass, names text[]) returns smallint[]
language plpgsql stable as $$
begin
  return array(select attnum from pg_attribute where attrelid = relation and attname = any (names::name[]));
end $$;
