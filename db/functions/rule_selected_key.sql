-- What identifies a row among the selected columns: its key if all of it is there, else those of fixed size.
create or replace function signalbox.rule_selected_key(relation regclass, names text[]) returns smallint[]
language sql stable as $$
  select case when key <> '{}' and key <@ selected then key else
    array(select attnum from pg_attribute where attrelid = relation and attlen > 0 and attnum = any (selected)) end
  from signalbox.rule_key(relation) as key, signalbox.rule_selected(relation, names) as selected
$$;
