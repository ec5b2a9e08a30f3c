-- A large report is stored in pieces. Those that are stored whole already stay as they are.
CREATE TABLE "signalbox"."report_piece" (
	"delivery_id" bigint NOT NULL,
	"render" uuid NOT NULL,
	"start" integer NOT NULL,
	"body" "bytea" NOT NULL,
	CONSTRAINT "report_piece_delivery_id_render_start_pk" PRIMARY KEY("delivery_id","render","start")
);
--> statement-breakpoint
-- It stores a report in half the time of the default, but a server may be built without it.
do $$ begin
  alter table signalbox.report_piece alter column body set compression lz4;
exception when feature_not_supported then null;
end $$;
--> statement-breakpoint
ALTER TABLE "signalbox"."report" ALTER COLUMN "body" DROP NOT NULL;--> statement-breakpoint
ALTER TABLE "signalbox"."report" ADD COLUMN "render" uuid;--> statement-breakpoint
ALTER TABLE "signalbox"."report" ADD COLUMN "bytes" integer;--> statement-breakpoint
ALTER TABLE "signalbox"."report_piece" ADD CONSTRAINT "report_piece_delivery_id_delivery_id_fk" FOREIGN KEY ("delivery_id") REFERENCES "signalbox"."delivery"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
CREATE INDEX "subscription_declared" ON "signalbox"."subscription" USING btree ("id") WHERE declared;
