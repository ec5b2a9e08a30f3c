create table signalbox.calendar (
  name text primary key,
  weekend json not null,
  holidays json not null,
  declared boolean not null,
  version uuid not null default gen_random_uuid(),
  updated_at timestamptz not null default now(),
  updated_by text not null
);
--> statement-breakpoint
create table signalbox.shared_schedule (
  name text primary key,
  cron text not null,
  timezone text not null,
  calendar text constraint shared_schedule_calendar_calendar_name_fk references signalbox.calendar (name),
  on_holiday text not null,
  paused_at timestamptz,
  paused_by text,
  updated_at timestamptz not null default now(),
  updated_by text not null
);
--> statement-breakpoint
alter table signalbox.subscription
  alter column start_at type text,
  alter column end_at type text,
  add column kept_days json,
  add column paused_with_schedule boolean not null default false,
  add constraint subscription_calendar_calendar_name_fk foreign key (calendar) references signalbox.calendar (name),
  add constraint subscription_schedule_shared_schedule_name_fk foreign key (schedule) references signalbox.shared_schedule (name);
--> statement-breakpoint
alter table signalbox.delivery add column moved_from timestamptz;
