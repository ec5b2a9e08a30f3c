ALTER TABLE "signalbox"."finding" ADD COLUMN "worst" json;--> statement-breakpoint
ALTER TABLE "signalbox"."task_stat" ADD COLUMN "held_by_second" real[];--> statement-breakpoint
ALTER TABLE "signalbox"."task_rollup" ADD COLUMN "peak" real;--> statement-breakpoint
ALTER TABLE "signalbox"."task_rollup" ADD COLUMN "peak_of_all_queues" real;--> statement-breakpoint
-- What the messages of one fault have in common: their first line, less each word with a digit in it.
create function signalbox.error_pattern(message text) returns text
language sql immutable as $$
  select regexp_replace(left(split_part(message, E'\n', 1), 200), '[\w-]*\d[\w-]*', '0', 'g')
$$;
