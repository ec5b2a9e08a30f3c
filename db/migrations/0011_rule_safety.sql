create table signalbox.rule_gap (
  id bigserial primary key,
  rule text not null,
  cause text not null,
  since timestamp with time zone,
  ended_at timestamp with time zone,
  obstacle text,
  constraint rule_gap_rule_rule_name_fk foreign key (rule) references signalbox.rule (name) on delete cascade
);
--> statement-breakpoint
create unique index rule_gap_open on signalbox.rule_gap (rule) where ended_at is null;
--> statement-breakpoint
-- Whether this transaction is the one to notify the nodes. One that notifies holds a lock on the whole server while
-- its commit is flushed, so 50 that all did would commit one at a time. Of the open transactions that began within
-- the same 20 ms only the first does, and nodes look again after each notification for what the others commit.
--
-- A transaction that has notified cannot be prepared, and nothing tells beforehand which will be. So on a server
-- that allows PREPARE TRANSACTION only our own connections notify, and sessions that set signalbox.notify to on.
create or replace function signalbox.may_notify(topic text) returns boolean language sql as $$
  select case when
    case lower(current_setting('signalbox.notify', true))
      when 'on' then true when 'true' then true when 'off' then false when 'false' then false
      else current_setting('max_prepared_transactions') = '0' or starts_with(current_setting('application_name'), 'signalbox ')
    end
  then pg_try_advisory_xact_lock(hashtext('signalbox.notify.' || topic), (date_part('epoch', now()) * 50)::bigint::bit(32)::integer)
  else false end
$$;
--> statement-breakpoint
-- The columns that a rule's `select` names, less any that the table has lost.
create function signalbox.rule_selected(relation regclass, names text[]) returns smallint[]
language plpgsql stable as $$
begin
  return array(select attnum from pg_attribute where attrelid = relation and attname = any (names::name[]));
end $$;
--> statement-breakpoint
-- As rule_columns_when_planned, for a rule with a `select`.
create function signalbox.rule_selected_when_planned(relation regclass, names text[]) returns text
language plpgsql immutable as $$
begin
  return signalbox.rule_columns(relation, signalbox.rule_selected(relation, names));
end $$;
--> statement-breakpoint
-- What identifies a row among the selected columns: its key if all of it is there, else those of fixed size.
create function signalbox.rule_selected_key(relation regclass, names text[]) returns smallint[]
language sql stable as $$
  select case when key <> '{}' and key <@ selected then key else
    array(select attnum from pg_attribute where attrelid = relation and attlen > 0 and attnum = any (selected)) end
  from signalbox.rule_key(relation) as key, signalbox.rule_selected(relation, names) as selected
$$;
--> statement-breakpoint
-- Whether another table has taken the name that a rule watches. A view in its place does not count, since writes
-- through it may still reach `relation`. Names are looked up as they are now, whatever the writer's snapshot.
create function signalbox.rule_table_replaced(relation regclass, watched_schema text, watched_table text) returns boolean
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
--> statement-breakpoint
-- A sync rule's row. The path decides how a regclass and its like are written.
create function signalbox.row_json(source record) returns text
language plpgsql stable set search_path = pg_catalog, pg_temp as $$
begin
  return to_json(source)::text;
end $$;
