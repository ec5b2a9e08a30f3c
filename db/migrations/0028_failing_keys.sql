-- signalbox: outside a transaction
-- So that jobs can be enqueued meanwhile. A build that was cut short leaves an index that is not valid.
drop index concurrently if exists signalbox.job_key_failing;
--> statement-breakpoint
create index concurrently job_key_failing on signalbox.live_job (task, failures)
  where failures > 0 and (concurrency_key <> '' or key is not null);
