ALTER TABLE "signalbox"."node" ADD COLUMN "lease_ms" integer;
