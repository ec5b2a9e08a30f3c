-- The columns that identify a row: the primary key, else a unique index, else every column of fixed size.
create or replace function signalbox.rule_key(relation regclass) returns smallint[]
language sql stable as $$
  select coalesce(
    (select (i.indkey::smallint[])[0:i.indnkeyatts - 1] from pg_index i
     where i.indrelid = relation and i.indisunique and i.indisvalid and i.indpred is null and i.indexprs is null
     order by i.indisprimary desc, i.indisreplident desc, i.indexrelid limit 1),
    array(select attnum from pg_attribute where attrelid = relation and attlen > 0))
$$;
