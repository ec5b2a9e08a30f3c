create table signalbox.ownership (
  subscription_id bigint primary key not null,
  analyst text not null
);
--> statement-breakpoint
create index ownership_analyst on signalbox.ownership (analyst, subscription_id);
--> statement-breakpoint
alter table signalbox.bulk add column analyst text;
--> statement-breakpoint
alter table signalbox.written_file add column subscription_id bigint;
