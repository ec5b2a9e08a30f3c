alter table signalbox.job_history add column tags jsonb;
--> statement-breakpoint
-- A default that came with the column would have the table rewritten.
alter table signalbox.job add column tags jsonb, add column readied xid8;
--> statement-breakpoint
alter table signalbox.job alter column readied set default pg_current_xact_id();
--> statement-breakpoint
alter table signalbox.node add column open_claims int8multirange not null default '{[0,)}';
--> statement-breakpoint
-- A trigger, so that no statement can make a job ready, or move it in its lane, where nodes would not look for it.
create or replace function signalbox.stamp_readied() returns trigger language plpgsql as $$
begin
  new.readied := pg_current_xact_id();
  return new;
end $$;
--> statement-breakpoint
create trigger stamp_readied before update on signalbox.job
  for each row when (new.state = 'ready') execute function signalbox.stamp_readied();
