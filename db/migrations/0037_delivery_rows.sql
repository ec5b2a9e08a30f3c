-- signalbox: older releases must stop
-- They would send a subscription's list as its report.
alter table signalbox.subscription add column listed_rows integer;
--> statement-breakpoint
alter table signalbox.delivery
  add column row_number integer not null default 1,
  add column row_values json,
  add column row_params jsonb,
  add column row_to text,
  add column row_source bytea,
  add column listing boolean not null default false;
