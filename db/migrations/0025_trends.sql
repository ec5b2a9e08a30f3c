alter table signalbox.node add column release text;
--> statement-breakpoint
alter table signalbox.deploy add column release text;
--> statement-breakpoint
alter table signalbox.job_history add column release text;
--> statement-breakpoint
alter table signalbox.job_run add column release text;
--> statement-breakpoint
alter table signalbox.attempt add column release text;
--> statement-breakpoint
alter table signalbox.stack_request alter column job_id drop not null, add column task text;
--> statement-breakpoint
alter table signalbox.task_stat add column release text, add column spent jsonb not null default '{}';
--> statement-breakpoint
alter table signalbox.task_rollup add column spent jsonb not null default '{}';
--> statement-breakpoint
alter table signalbox.task_total add column spent jsonb not null default '{}';
--> statement-breakpoint
create table signalbox.task_release (
  task text not null, release text not null, first_at timestamptz not null, last_at timestamptz not null,
  completed bigint not null, failed bigint not null, killed bigint not null, busy_ms double precision not null,
  wait_ms double precision not null, held_ms double precision not null, durations jsonb not null, waits jsonb not null,
  spent jsonb not null default '{}',
  constraint task_release_task_release_pk primary key (task, release)
);
--> statement-breakpoint
create table signalbox.time_name (key text primary key, name text not null, seen_at timestamptz not null);
--> statement-breakpoint
create table signalbox.slow_spell (
  task text not null, since timestamptz not null, until timestamptz,
  constraint slow_spell_task_since_pk primary key (task, since)
);
--> statement-breakpoint
create table signalbox.node_memory (node_id bigint primary key, report json not null);
