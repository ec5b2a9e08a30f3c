-- The select list that makes a payload of a row `s`. It may run for each row, so built-in types skip the call above.
create or replace function signalbox.rule_columns(relation regclass, only_these smallint[] default null) returns text
language plpgsql stable as $$
begin
  return (
    select coalesce(string_agg('s.' || quote_ident(a.attname) || case
        when a.atttypid in ('int8'::regtype, 'numeric'::regtype) then '::text'
        when a.atttypid in ('int8[]'::regtype, 'numeric[]'::regtype) then '::text[]'
        when a.atttypid < 16384 then ''
        else signalbox.rule_text_cast(a.atttypid) end, ', '), '')
    from (select * from pg_attribute
          where attrelid = relation and attnum > 0 and not attisdropped order by attnum) a
    where only_these is null or a.attnum = any (only_these));
end $$;
