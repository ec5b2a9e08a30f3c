alter table signalbox.report add column format text;
--> statement-breakpoint
-- Until now an array was sent as JSON. It stays so when its task is given `report: true`.
update signalbox.subscription set format = 'json' where not declared;
