-- signalbox: outside a transaction
-- Jobs that were enqueued together share a `run_at`, and a page of them would sort them all.
drop index concurrently if exists signalbox.job_parked_due;
--> statement-breakpoint
create index concurrently job_parked_due on signalbox.live_job (run_at, id) where state = 'parked';
--> statement-breakpoint
drop index concurrently if exists signalbox.job_parked;
