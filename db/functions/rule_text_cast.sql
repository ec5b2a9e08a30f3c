-- What the rules' trigger functions share; lib/features/rules/triggers/trigger-source.ts writes one of those for each rule.
-- These run with the caller's rights and search_path, which the trigger function has fixed.

-- The cast that keeps a type's digits through JavaScript: for int8 and numeric, under any domains and arrays.
create or replace function signalbox.rule_text_cast(type_id oid) returns text
language plpgsql stable as $$
declare
  inner_id oid;
  is_array boolean;
  suffix text := '';
begin
  loop
    if type_id in ('int8'::regtype, 'numeric'::regtype) then return '::text' || suffix; end if;
    select case when t.typtype = 'd' then t.typbasetype else t.typelem end, t.typtype <> 'd'
      into inner_id, is_array from pg_type t where t.oid = type_id;
    if coalesce(inner_id, 0) = 0 then return ''; end if;
    if is_array then suffix := '[]'; end if;
    type_id := inner_id;
  end loop;
end $$;
