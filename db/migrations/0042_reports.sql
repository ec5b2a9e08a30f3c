create table signalbox.saved_report (
  id bigserial primary key,
  name text not null,
  version integer not null
);
--> statement-breakpoint
create unique index saved_report_name on signalbox.saved_report (name);
--> statement-breakpoint
create table signalbox.report_version (
  report_id bigint not null,
  version integer not null,
  name text not null,
  description text not null,
  sql text not null,
  params json not null,
  note text,
  saved_by text not null,
  saved_at timestamptz not null default now(),
  primary key (report_id, version)
);
--> statement-breakpoint
create table signalbox.report_role (
  id boolean primary key,
  role text,
  problem text
);
--> statement-breakpoint
create table signalbox.report_preview (
  id bigserial primary key,
  job_id bigint not null,
  request json not null,
  reply json,
  asked_at timestamptz not null default now()
);
