alter table signalbox.callback add column position integer, add column round bigint, add column payload_hash text;
--> statement-breakpoint
create index callback_job on signalbox.callback (job_id);
