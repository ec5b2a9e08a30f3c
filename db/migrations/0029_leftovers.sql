alter table signalbox.finding add column release text, add column escalated_at timestamp with time zone,
  add column reach json, add column stops json, add column gathered json,
  add column unsettled boolean default false not null;
--> statement-breakpoint
create index finding_unsettled on signalbox.finding (id) where unsettled;
--> statement-breakpoint
create table signalbox.leftover (
  target text not null,
  finding_id bigint not null,
  id bigint not null,
  at timestamp with time zone not null,
  under_way boolean not null,
  constraint leftover_finding_id_target_id_pk primary key (finding_id, target, id)
);
--> statement-breakpoint
create index leftover_ended_first on signalbox.leftover (finding_id, target, under_way, id);
--> statement-breakpoint
create table signalbox.dismissed_job (
  id bigint primary key not null,
  at timestamp with time zone default now() not null
);
--> statement-breakpoint
create index dismissed_job_age on signalbox.dismissed_job (at);
