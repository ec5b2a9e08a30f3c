alter table signalbox.job add column stop_holds boolean;
--> statement-breakpoint
alter table signalbox.bulk add column later integer default 0 not null, add column work_items integer default 0 not null;
--> statement-breakpoint
alter table signalbox.fan_out add column resumes boolean default false not null;
--> statement-breakpoint
create table signalbox.fan_out_spared (fan_out_id bigint primary key not null);
--> statement-breakpoint
create table signalbox.rule_plan (
  rule text primary key not null,
  running int8multirange not null,
  waiting int8multirange not null,
  constraint rule_plan_rule_rule_name_fk foreign key (rule) references signalbox.rule (name) on delete cascade
);
--> statement-breakpoint
alter table signalbox.rule_stop add column offered boolean default true not null;
--> statement-breakpoint
alter table signalbox.fan_out_target add column resumes_job_id bigint;
