-- signalbox: outside a transaction
-- So that jobs can be enqueued meanwhile. A build that was cut short leaves an index that is not valid.
drop index concurrently if exists signalbox.job_readied;
--> statement-breakpoint
create index concurrently job_readied on signalbox.job (readied) where state = 'ready' and readied is not null;
--> statement-breakpoint
drop index concurrently if exists signalbox.job_scheduled_lane;
--> statement-breakpoint
create index concurrently job_scheduled_lane on signalbox.job (priority, queue, task, run_at)
  where state = 'scheduled' and not held;
--> statement-breakpoint
drop index concurrently if exists signalbox.job_by_claim;
--> statement-breakpoint
create index concurrently job_by_claim on signalbox.job (node_id, claim) where claim is not null;
--> statement-breakpoint
drop index concurrently if exists signalbox.job_key_line;
--> statement-breakpoint
create index concurrently job_key_line on signalbox.job (task, concurrency_key, id)
  where concurrency_key <> '' and (state <> 'scheduled' or failures > 0 or losses > 0 and waits_for is null);
