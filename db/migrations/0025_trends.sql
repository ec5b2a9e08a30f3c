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
