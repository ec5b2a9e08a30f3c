-- What is wrong with a job's tags, if anything. lib/model/jobs/tags.ts has the same rules.
create or replace function signalbox.tags_fault(tags jsonb) returns text language plpgsql immutable as $$
declare
  tag record;
  count integer;
begin
  if jsonb_typeof(tags) <> 'object' then return 'expected an object of names and values, such as {"order": "77123"}'; end if;
  count := (select count(*) from jsonb_object_keys(tags));
  if count > 20 then return format('%s tags are past the limit of 20 on a job', count); end if;
  for tag in select key, jsonb_typeof(value) as type, value #>> '{}' as text from jsonb_each(tags) loop
    if length(tag.key) not between 1 and 64 or strpos(tag.key, ':') > 0 then
      return format('the name "%s" must have 1 to 64 characters, and no colon', left(tag.key, 70));
    elsif tag.type not in ('string', 'number', 'boolean') or length(tag.text) not between 1 and 200 then
      return format('the value of "%s" must be a string of 1 to 200 characters, a number or a boolean', tag.key);
    end if;
  end loop;
  return null;
end $$;
