-- signalbox: outside a transaction
-- A build that was cut short leaves an index that is not valid.
drop index concurrently if exists signalbox.delivery_listing;
--> statement-breakpoint
create index concurrently delivery_listing on signalbox.delivery (job_id) where listing and state = 'pending';
--> statement-breakpoint
drop index concurrently if exists signalbox.delivery_undelivered_rows;
--> statement-breakpoint
create index concurrently delivery_undelivered_rows on signalbox.delivery (subscription_id, due_at, state)
  where row_values is not null and state in ('pending', 'failed', 'missed');
--> statement-breakpoint
drop index concurrently if exists signalbox.delivery_rerun;
--> statement-breakpoint
create index concurrently delivery_rerun on signalbox.delivery (subscription_id, rerun_at) where rerun_at is not null;
--> statement-breakpoint
drop index concurrently if exists signalbox.delivery_row;
--> statement-breakpoint
create unique index concurrently delivery_row on signalbox.delivery (subscription_id, due_at, row_number);
--> statement-breakpoint
drop index concurrently if exists signalbox.delivery_occurrence;
