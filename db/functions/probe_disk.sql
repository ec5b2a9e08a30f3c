-- Fails if the disk has no room for so many more pages. An update cannot tell, since it reuses the room in its page.
-- Each row takes a page of its own and is rolled back, and the next vacuum gives the pages back.
create or replace function signalbox.probe_disk(pages integer) returns void language plpgsql as $$
declare
  wanted bigint := pg_relation_size('signalbox.write_probe') + pages * current_setting('block_size')::bigint;
begin
  while pg_relation_size('signalbox.write_probe') < wanted loop
    insert into signalbox.write_probe (filler) values (repeat('.', 450));
  end loop;
  raise exception 'There is room';
exception when raise_exception then
  return;
end $$;
