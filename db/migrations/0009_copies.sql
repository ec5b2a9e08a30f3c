CREATE TABLE "signalbox"."identity" (
	"mark" uuid PRIMARY KEY NOT NULL,
	"environment" text
);
--> statement-breakpoint
-- Null until the view has been filled, which a restore does last.
create function signalbox.storage_mark() returns uuid language plpgsql as $$
begin
  if not (select relispopulated from pg_catalog.pg_class where oid = 'signalbox.storage'::regclass) then
    return null;
  end if;
  return (select mark from signalbox.storage);
end $$;
--> statement-breakpoint
-- A dump holds a materialized view's query and not its rows, so each restore draws a new mark. A replica and pg_upgrade
-- copy the files, and keep it. So does a refresh, which reads the row that it replaces.
create materialized view signalbox.storage as
  select coalesce(signalbox.storage_mark(), gen_random_uuid()) as mark with no data;
--> statement-breakpoint
refresh materialized view signalbox.storage;
--> statement-breakpoint
-- A dump from before this migration has no mark. But only a restore writes a table's rows after it has made the table
-- and before it adds the key: a migration does both first, and pg_upgrade both last. Each start of a node rewrites the
-- engine's entry, and every process the watcher's row, so they are still of that age only if nothing has run since.
insert into signalbox.identity (mark)
select case when bool_and(age(written.xid) between age(keyed.xmin) and age(made.xmin))
  then gen_random_uuid() else signalbox.storage_mark() end
from (
  select tableoid, xmin from signalbox.catalogue where kind = 'engine'
  union all select tableoid, xmin from signalbox.finding_watch) as written (relation, xid)
join pg_depend made
  on (made.classid, made.objid, made.refclassid) = ('pg_class'::regclass, relation, 'pg_namespace'::regclass)
join pg_constraint k on k.conrelid = relation and k.contype = 'p'
join pg_depend keyed on (keyed.classid, keyed.objid) = ('pg_constraint'::regclass, k.oid);
--> statement-breakpoint
-- For the statements that start work. A process learns of a hold only at its next look, and the database may have been
-- replaced under it since the last.
create function signalbox.is_held(own_environment text) returns boolean language plpgsql stable as $$
declare
  own_mark uuid := signalbox.storage_mark();
begin
  return own_mark is null
    or exists (select from signalbox.identity where mark <> own_mark or environment <> own_environment);
end $$;
--> statement-breakpoint
CREATE TABLE "signalbox"."write_check" (
	"single" boolean PRIMARY KEY DEFAULT true NOT NULL,
	"outage_id" uuid DEFAULT gen_random_uuid() NOT NULL,
	"disk_full" boolean DEFAULT false NOT NULL,
	"next_at" timestamp with time zone DEFAULT now() NOT NULL
);
--> statement-breakpoint
insert into signalbox.write_check default values;
--> statement-breakpoint
CREATE TABLE "signalbox"."write_probe" (
	"id" uuid PRIMARY KEY DEFAULT gen_random_uuid() NOT NULL,
	"filler" text NOT NULL
) WITH (fillfactor = 10);
--> statement-breakpoint
-- Fails if the disk has no room for so many more pages. An update cannot tell, since it reuses the room in its page.
-- Each row takes a page of its own and is rolled back, and the next vacuum gives the pages back.
create function signalbox.probe_disk(pages integer) returns void language plpgsql as $$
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
