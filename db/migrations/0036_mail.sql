alter table signalbox.written_file add column row_delivery_id bigint;
--> statement-breakpoint
create table signalbox.destination_settings (
  single boolean primary key default true,
  domains text[] not null default '{}',
  limit_webhooks boolean not null default true,
  changed_by text,
  changed_at timestamptz,
  allow_hosts text[] not null default '{}',
  buckets text[]
);
--> statement-breakpoint
create table signalbox.owner_news (
  delivery_id bigint not null,
  reruns integer not null,
  state text not null,
  subscription_id bigint not null,
  told boolean not null default false,
  created_at timestamptz not null default now(),
  constraint owner_news_delivery_id_reruns_state_pk primary key (delivery_id, reruns, state)
);
--> statement-breakpoint
create index owner_news_untold on signalbox.owner_news (subscription_id) where not told;
--> statement-breakpoint
create index owner_news_age on signalbox.owner_news (created_at);
--> statement-breakpoint
create table signalbox.owner_note (
  id bigserial primary key,
  owner text not null,
  message_id uuid not null default gen_random_uuid(),
  content json not null,
  state text not null default 'pending',
  tries integer not null default 0,
  due_at timestamptz not null default now(),
  error text,
  created_at timestamptz not null default now()
);
--> statement-breakpoint
create index owner_note_pending on signalbox.owner_note (due_at) where state = 'pending';
--> statement-breakpoint
create index owner_note_latest on signalbox.owner_note (owner, created_at);
--> statement-breakpoint
create table signalbox.test_address (
  actor text primary key,
  address text not null
);
--> statement-breakpoint
-- A trigger, so that the news is stored with the delivery's end, whichever of the many statements wrote that.
create or replace function signalbox.add_owner_news() returns trigger
language plpgsql set search_path = pg_catalog, pg_temp as $$
begin
  insert into signalbox.owner_news (delivery_id, reruns, state, subscription_id)
  select new.id, new.reruns, new.state, s.id from signalbox.subscription s
  where s.id = new.subscription_id and s.owner is not null
  on conflict do nothing;
  return null;
end $$;
--> statement-breakpoint
create trigger owner_news_of_insert after insert on signalbox.delivery for each row
  when (new.state in ('failed', 'missed')) execute function signalbox.add_owner_news();
--> statement-breakpoint
create trigger owner_news_of_update after update of state on signalbox.delivery for each row
  when (new.state in ('failed', 'missed') and old.state <> new.state) execute function signalbox.add_owner_news();
