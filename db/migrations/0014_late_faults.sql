CREATE TABLE "signalbox"."late_fault" (
	"job_id" bigint NOT NULL,
	"id" uuid NOT NULL,
	"attempt" integer NOT NULL,
	"kind" text NOT NULL,
	"node" text NOT NULL,
	"worker" text NOT NULL,
	"at" timestamp with time zone NOT NULL,
	"error" json NOT NULL,
	CONSTRAINT "late_fault_job_id_id_pk" PRIMARY KEY("job_id","id")
);
