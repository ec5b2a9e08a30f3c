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
