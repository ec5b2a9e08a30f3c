CREATE TABLE "signalbox"."access_token" (
	"id" bigserial PRIMARY KEY NOT NULL,
	"hash" bytea NOT NULL,
	"name" text,
	"role" text NOT NULL,
	"created_by" text NOT NULL,
	"created_at" timestamp with time zone DEFAULT now() NOT NULL,
	"expires_at" timestamp with time zone,
	"last_seen_at" timestamp with time zone
);
--> statement-breakpoint
CREATE TABLE "signalbox"."account" (
	"id" bigserial PRIMARY KEY NOT NULL,
	"name" text NOT NULL,
	"role" text NOT NULL,
	"password_hash" text,
	"created_at" timestamp with time zone DEFAULT now() NOT NULL,
	"last_seen_at" timestamp with time zone
);
--> statement-breakpoint
CREATE TABLE "signalbox"."session" (
	"id" bigserial PRIMARY KEY NOT NULL,
	"hash" bytea NOT NULL,
	"account_id" bigint,
	"token_id" bigint,
	"address" text NOT NULL,
	"user_agent" text NOT NULL,
	"created_at" timestamp with time zone DEFAULT now() NOT NULL,
	"expires_at" timestamp with time zone NOT NULL,
	"last_seen_at" timestamp with time zone DEFAULT now() NOT NULL
);
--> statement-breakpoint
CREATE TABLE "signalbox"."sign_in_throttle" (
	"bucket" text PRIMARY KEY NOT NULL,
	"guesses" integer NOT NULL,
	"resets_at" timestamp with time zone NOT NULL
);
--> statement-breakpoint
CREATE TABLE "signalbox"."alert" (
	"id" bigserial PRIMARY KEY NOT NULL,
	"finding_id" bigint NOT NULL,
	"channel" text NOT NULL,
	"event" text NOT NULL,
	"message_id" uuid DEFAULT gen_random_uuid() NOT NULL,
	"content" json NOT NULL,
	"state" text DEFAULT 'pending' NOT NULL,
	"tries" integer DEFAULT 0 NOT NULL,
	"due_at" timestamp with time zone DEFAULT now() NOT NULL,
	"accepted" json,
	"created_at" timestamp with time zone DEFAULT now() NOT NULL
);
--> statement-breakpoint
CREATE TABLE "signalbox"."alert_channel" (
	"name" text PRIMARY KEY NOT NULL,
	"definition" jsonb NOT NULL,
	"added_by" text,
	"added_at" timestamp with time zone DEFAULT now() NOT NULL,
	"tried_at" timestamp with time zone,
	"error" text
);
--> statement-breakpoint
CREATE TABLE "signalbox"."alert_missing_variable" (
	"process" text NOT NULL,
	"variable" text NOT NULL,
	"reported_at" timestamp with time zone NOT NULL,
	CONSTRAINT "alert_missing_variable_process_variable_pk" PRIMARY KEY("process","variable")
);
--> statement-breakpoint
CREATE TABLE "signalbox"."alert_settings" (
	"single" boolean PRIMARY KEY DEFAULT true NOT NULL,
	"settings" jsonb NOT NULL,
	"heartbeat_at" timestamp with time zone,
	"heartbeat_error" text
);
--> statement-breakpoint
CREATE TABLE "signalbox"."guard_run" (
	"guard" text NOT NULL,
	"finding_id" bigint NOT NULL,
	"cause" text NOT NULL,
	"at" timestamp with time zone DEFAULT now() NOT NULL,
	"message" text,
	"error" text,
	CONSTRAINT "guard_run_finding_id_guard_pk" PRIMARY KEY("finding_id","guard")
);
--> statement-breakpoint
CREATE TABLE "signalbox"."audit" (
	"id" bigserial PRIMARY KEY NOT NULL,
	"at" timestamp with time zone DEFAULT now() NOT NULL,
	"actor" text NOT NULL,
	"action" text NOT NULL,
	"target" text,
	"detail" json NOT NULL,
	"before" json,
	"after" json
);
--> statement-breakpoint
CREATE TABLE "signalbox"."bulk" (
	"id" bigserial PRIMARY KEY NOT NULL,
	"target" text NOT NULL,
	"action" text NOT NULL,
	"filter" json NOT NULL,
	"options" json NOT NULL,
	"per_second" double precision,
	"actor" text NOT NULL,
	"state" text DEFAULT 'running' NOT NULL,
	"total" integer DEFAULT 0 NOT NULL,
	"done" integer DEFAULT 0 NOT NULL,
	"skipped" integer DEFAULT 0 NOT NULL,
	"asked" bigint[] DEFAULT '{}' NOT NULL,
	"faults" integer DEFAULT 0 NOT NULL,
	"error" text,
	"started_at" timestamp with time zone DEFAULT now() NOT NULL,
	"next_at" timestamp with time zone DEFAULT now() NOT NULL,
	"finished_at" timestamp with time zone
);
--> statement-breakpoint
CREATE TABLE "signalbox"."bulk_batch" (
	"bulk_id" bigint NOT NULL,
	"number" integer NOT NULL,
	"ids" bigint[] NOT NULL,
	CONSTRAINT "bulk_batch_bulk_id_number_pk" PRIMARY KEY("bulk_id","number")
);
--> statement-breakpoint
CREATE TABLE "signalbox"."callback" (
	"id" bigserial PRIMARY KEY NOT NULL,
	"job_id" bigint NOT NULL,
	"token_hash" bytea NOT NULL,
	"state" text NOT NULL,
	"expires_at" timestamp with time zone,
	"data" text,
	CONSTRAINT "callback_token_hash_unique" UNIQUE("token_hash")
);
--> statement-breakpoint
CREATE TABLE "signalbox"."console_address" (
	"single" boolean PRIMARY KEY DEFAULT true NOT NULL,
	"url" text NOT NULL
);
--> statement-breakpoint
CREATE TABLE "signalbox"."catalogue" (
	"kind" text NOT NULL,
	"name" text NOT NULL,
	"settings" jsonb NOT NULL,
	"code_version" text NOT NULL,
	"position" bigserial,
	CONSTRAINT "catalogue_kind_name_pk" PRIMARY KEY("kind","name")
);
--> statement-breakpoint
CREATE TABLE "signalbox"."deploy" (
	"id" bigserial PRIMARY KEY NOT NULL,
	"code_version" text NOT NULL,
	"at" timestamp with time zone DEFAULT now() NOT NULL
);
--> statement-breakpoint
CREATE TABLE "signalbox"."override" (
	"kind" text NOT NULL,
	"name" text NOT NULL,
	"setting" text NOT NULL,
	"value" jsonb,
	"changed_by" text NOT NULL,
	"changed_at" timestamp with time zone DEFAULT now() NOT NULL,
	CONSTRAINT "override_kind_name_setting_pk" PRIMARY KEY("kind","name","setting")
);
--> statement-breakpoint
CREATE TABLE "signalbox"."collector" (
	"id" uuid PRIMARY KEY NOT NULL,
	"name" text NOT NULL,
	"kind" text NOT NULL,
	"stopped" boolean NOT NULL,
	"reported_at" timestamp with time zone NOT NULL,
	"changed_at" timestamp with time zone NOT NULL,
	"flush_asked_at" timestamp with time zone,
	"settled_below" bigint NOT NULL,
	"status" json NOT NULL
);
--> statement-breakpoint
CREATE TABLE "signalbox"."event" (
	"id" bigserial NOT NULL,
	"at" timestamp with time zone NOT NULL,
	"stored_at" timestamp with time zone NOT NULL,
	"job_id" bigint,
	"attempt" integer,
	"bytes" integer NOT NULL,
	"name" text NOT NULL,
	"collector" text NOT NULL,
	"data" json NOT NULL
) PARTITION BY RANGE ("at");
--> statement-breakpoint
CREATE TABLE "signalbox"."event_drop" (
	"collector_id" uuid NOT NULL,
	"cause" text NOT NULL,
	"count" bigint NOT NULL,
	"at" timestamp with time zone NOT NULL,
	"detail" text,
	CONSTRAINT "event_drop_collector_id_cause_pk" PRIMARY KEY("collector_id","cause")
);
--> statement-breakpoint
CREATE TABLE "signalbox"."event_flush" (
	"collector_id" uuid NOT NULL,
	"number" bigint NOT NULL,
	"at" timestamp with time zone NOT NULL,
	"reason" text NOT NULL,
	"count" integer NOT NULL,
	"dropped" boolean NOT NULL,
	"oldest_at" timestamp with time zone,
	"moved_at" timestamp with time zone,
	"refused" bigint[],
	CONSTRAINT "event_flush_collector_id_number_pk" PRIMARY KEY("collector_id","number")
);
--> statement-breakpoint
CREATE TABLE "signalbox"."event_staging" (
	"id" bigserial PRIMARY KEY NOT NULL,
	"collector_id" uuid NOT NULL,
	"collector" text NOT NULL,
	"number" bigint NOT NULL,
	"count" integer NOT NULL,
	"origin" timestamp with time zone NOT NULL,
	"oldest_at" timestamp with time zone NOT NULL,
	"newest_at" timestamp with time zone NOT NULL,
	"lines" text NOT NULL
);
--> statement-breakpoint
CREATE TABLE "signalbox"."event_stat" (
	"at" timestamp with time zone NOT NULL,
	"name" text NOT NULL,
	"count" bigint NOT NULL,
	CONSTRAINT "event_stat_at_name_pk" PRIMARY KEY("at","name")
);
--> statement-breakpoint
CREATE TABLE "signalbox"."fan_out" (
	"id" bigserial PRIMARY KEY NOT NULL,
	"job_id" bigint NOT NULL,
	"state" text NOT NULL,
	"stages" text[] NOT NULL,
	"input" text NOT NULL,
	"max_parallel" integer,
	"tolerate" integer,
	"on_settled" text,
	"reports" boolean DEFAULT false NOT NULL,
	"item_bytes" integer DEFAULT 0 NOT NULL,
	"total" integer DEFAULT 0 NOT NULL,
	"started" integer DEFAULT 0 NOT NULL,
	"in_flight" integer DEFAULT 0 NOT NULL,
	"completed" integer DEFAULT 0 NOT NULL,
	"failed" integer DEFAULT 0 NOT NULL,
	"tallies" json,
	"stop_by" text,
	"swept_at" timestamp with time zone,
	"settled_at" timestamp with time zone,
	"retention" text,
	"follow_job_id" bigint,
	"rerun_job_id" bigint
);
--> statement-breakpoint
CREATE TABLE "signalbox"."fan_out_inbox" (
	"id" bigserial PRIMARY KEY NOT NULL,
	"fan_out_id" bigint NOT NULL,
	"positions" integer[],
	"stages" smallint[],
	"states" text[]
);
--> statement-breakpoint
CREATE TABLE "signalbox"."fan_out_target" (
	"fan_out_id" bigint NOT NULL,
	"position" integer NOT NULL,
	"first_stage" smallint DEFAULT 0 NOT NULL,
	"target" text NOT NULL,
	"previous" text,
	CONSTRAINT "fan_out_target_fan_out_id_position_pk" PRIMARY KEY("fan_out_id","position")
);
--> statement-breakpoint
CREATE TABLE "signalbox"."work_item" (
	"fan_out_id" bigint NOT NULL,
	"job_id" bigint NOT NULL,
	"position" integer NOT NULL,
	"stage" smallint NOT NULL,
	"state" text NOT NULL,
	"result" text,
	"error" text,
	"rerun_job_id" bigint,
	CONSTRAINT "work_item_fan_out_id_position_stage_pk" PRIMARY KEY("fan_out_id","position","stage")
);
--> statement-breakpoint
CREATE TABLE "signalbox"."finding" (
	"id" bigserial PRIMARY KEY NOT NULL,
	"cause" text NOT NULL,
	"kind" text NOT NULL,
	"severity" text NOT NULL,
	"subject" json NOT NULL,
	"summary" text NOT NULL,
	"evidence" json NOT NULL,
	"remedies" json NOT NULL,
	"explains" json NOT NULL,
	"opened_at" timestamp with time zone NOT NULL,
	"seen_at" timestamp with time zone NOT NULL,
	"clearing_since" timestamp with time zone,
	"closed_at" timestamp with time zone,
	"acknowledged_by" text,
	"acknowledged_at" timestamp with time zone,
	"applied" json NOT NULL
);
--> statement-breakpoint
CREATE TABLE "signalbox"."finding_mute" (
	"cause" text PRIMARY KEY NOT NULL,
	"until" timestamp with time zone NOT NULL,
	"muted_by" text NOT NULL
);
--> statement-breakpoint
CREATE TABLE "signalbox"."finding_watch" (
	"only_row" boolean PRIMARY KEY DEFAULT true NOT NULL,
	"turn" bigint NOT NULL,
	"next_at" timestamp with time zone NOT NULL,
	"state" json NOT NULL,
	"changed_at" timestamp with time zone
);
--> statement-breakpoint
CREATE TABLE "signalbox"."attempt" (
	"id" bigserial PRIMARY KEY NOT NULL,
	"job_id" bigint NOT NULL,
	"number" integer NOT NULL,
	"task" text NOT NULL,
	"outcome" text NOT NULL,
	"node" text NOT NULL,
	"worker" text,
	"started_at" timestamp with time zone NOT NULL,
	"finished_at" timestamp with time zone NOT NULL,
	"error" json,
	"stack" json,
	"log" json
);
--> statement-breakpoint
CREATE TABLE "signalbox"."job_history" (
	"id" bigint NOT NULL,
	"finished_at" timestamp with time zone NOT NULL,
	"run_at" timestamp with time zone NOT NULL,
	"created_at" timestamp with time zone NOT NULL,
	"priority" integer NOT NULL,
	"attempts" integer NOT NULL,
	"retention" text NOT NULL,
	"state" text NOT NULL,
	"task" text NOT NULL,
	"queue" text NOT NULL,
	"payload" json NOT NULL,
	"result" json,
	"error" json,
	"outcome" text,
	"node" text,
	"worker" text,
	"started_at" timestamp with time zone,
	"stack" json,
	"log" json,
	"progress" json,
	"stop_by" text,
	"name" text,
	"key" text,
	"rule" text,
	"depth" smallint,
	"delivery_id" bigint,
	"parent_id" bigint,
	"rerun_of" bigint,
	"rerun_id" bigint
) PARTITION BY LIST ("retention");
--> statement-breakpoint
CREATE TABLE "signalbox"."job" (
	"id" bigserial PRIMARY KEY NOT NULL,
	"run_at" timestamp with time zone DEFAULT now() NOT NULL,
	"created_at" timestamp with time zone DEFAULT now() NOT NULL,
	"priority" integer DEFAULT 0 NOT NULL,
	"attempts" integer DEFAULT 0 NOT NULL,
	"failures" integer DEFAULT 0 NOT NULL,
	"losses" smallint DEFAULT 0 NOT NULL,
	"state" text NOT NULL,
	"task" text NOT NULL,
	"queue" text NOT NULL,
	"concurrency_key" text DEFAULT '' NOT NULL,
	"payload" json NOT NULL,
	"node_id" bigint,
	"claim" bigint,
	"claimed_at" timestamp with time zone,
	"worker" text,
	"backend" text,
	"started_at" timestamp with time zone,
	"progress" json,
	"log" json,
	"stop" text,
	"stop_by" text,
	"name" text,
	"first_task" text,
	"key" text,
	"behind" bigint,
	"held" boolean DEFAULT false NOT NULL,
	"unrouted" smallint,
	"rule" text,
	"depth" smallint,
	"delivery_id" bigint,
	"parent_id" bigint,
	"rerun_of" bigint,
	"trace" text,
	"step_payload" json,
	"first_queue" text,
	"waits_for" text,
	"parked_on" bigint,
	"resumed" text,
	"item_of" bigint,
	"item_position" integer,
	"item_stage" smallint
);
--> statement-breakpoint
CREATE TABLE "signalbox"."job_key" (
	"task" text NOT NULL,
	"key" text NOT NULL,
	"job_id" bigint,
	"previous_id" bigint,
	CONSTRAINT "job_key_task_key_pk" PRIMARY KEY("task","key")
);
--> statement-breakpoint
CREATE TABLE "signalbox"."rate_use" (
	"claim" bigint NOT NULL,
	"kind" text NOT NULL,
	"name" text NOT NULL,
	"node_id" bigint NOT NULL,
	"count" integer NOT NULL,
	"started_by" timestamp with time zone,
	CONSTRAINT "rate_use_claim_kind_name_pk" PRIMARY KEY("claim","kind","name")
);
--> statement-breakpoint
CREATE TABLE "signalbox"."node" (
	"id" bigserial PRIMARY KEY NOT NULL,
	"name" text NOT NULL,
	"host" text NOT NULL,
	"pid" integer NOT NULL,
	"version" text NOT NULL,
	"code_version" text NOT NULL,
	"state" text NOT NULL,
	"started_at" timestamp with time zone DEFAULT now() NOT NULL,
	"lease_until" timestamp with time zone NOT NULL,
	"dismissed_until" timestamp with time zone,
	"declares" jsonb NOT NULL,
	"status" json NOT NULL
);
--> statement-breakpoint
CREATE TABLE "signalbox"."stack_request" (
	"id" bigserial PRIMARY KEY NOT NULL,
	"job_id" bigint NOT NULL,
	"node_id" bigint NOT NULL,
	"created_at" timestamp with time zone DEFAULT now() NOT NULL,
	"answered_at" timestamp with time zone,
	"stack" json
);
--> statement-breakpoint
CREATE TABLE "signalbox"."task_rollup" (
	"at" timestamp with time zone NOT NULL,
	"seconds" integer NOT NULL,
	"queue" text NOT NULL,
	"task" text NOT NULL,
	"rule" text NOT NULL,
	"completed" bigint NOT NULL,
	"failed" bigint NOT NULL,
	"killed" bigint NOT NULL,
	"busy_ms" double precision NOT NULL,
	"wait_ms" double precision NOT NULL,
	"held_ms" double precision NOT NULL,
	"durations" jsonb NOT NULL,
	"waits" jsonb NOT NULL,
	CONSTRAINT "task_rollup_seconds_at_queue_task_rule_pk" PRIMARY KEY("seconds","at","queue","task","rule")
);
--> statement-breakpoint
CREATE TABLE "signalbox"."task_stat" (
	"at" timestamp with time zone NOT NULL,
	"node_id" bigint NOT NULL,
	"queue" text NOT NULL,
	"task" text NOT NULL,
	"rule" text NOT NULL,
	"completed" integer NOT NULL,
	"failed" integer NOT NULL,
	"killed" integer NOT NULL,
	"busy_ms" double precision NOT NULL,
	"durations" jsonb NOT NULL,
	"waits" jsonb NOT NULL,
	"wait_ms" double precision DEFAULT 0 NOT NULL,
	"held_ms" double precision DEFAULT 0 NOT NULL,
	"folded" boolean DEFAULT false NOT NULL,
	"folded_part" jsonb,
	CONSTRAINT "task_stat_at_node_id_queue_task_rule_pk" PRIMARY KEY("at","node_id","queue","task","rule")
);
--> statement-breakpoint
CREATE TABLE "signalbox"."task_total" (
	"queue" text NOT NULL,
	"task" text NOT NULL,
	"completed" bigint NOT NULL,
	"failed" bigint NOT NULL,
	"killed" bigint NOT NULL,
	"busy_ms" double precision NOT NULL,
	"wait_ms" double precision NOT NULL,
	"held_ms" double precision NOT NULL,
	"durations" jsonb NOT NULL,
	"waits" jsonb NOT NULL,
	CONSTRAINT "task_total_queue_task_pk" PRIMARY KEY("queue","task")
);
--> statement-breakpoint
CREATE TABLE "signalbox"."rule" (
	"name" text PRIMARY KEY NOT NULL,
	"definition" jsonb NOT NULL,
	"state" text DEFAULT 'active' NOT NULL,
	"changed_by" text,
	"changed_at" timestamp with time zone,
	"kill" boolean DEFAULT false NOT NULL,
	"purge" boolean DEFAULT false NOT NULL
);
--> statement-breakpoint
CREATE TABLE "signalbox"."rule_error" (
	"rule" text NOT NULL,
	"at" timestamp with time zone NOT NULL,
	"code" text NOT NULL,
	"message" text NOT NULL
);
--> statement-breakpoint
CREATE TABLE "signalbox"."rule_stop" (
	"id" bigserial PRIMARY KEY NOT NULL,
	"rule" text NOT NULL,
	"at" timestamp with time zone DEFAULT now() NOT NULL,
	"job_ids" bigint[] NOT NULL
);
--> statement-breakpoint
CREATE TABLE "signalbox"."queue_rollup" (
	"at" timestamp with time zone NOT NULL,
	"seconds" integer NOT NULL,
	"queue" text NOT NULL,
	"samples" integer NOT NULL,
	"mean_age_sum_ms" double precision NOT NULL,
	"waiting" integer NOT NULL,
	"running" integer NOT NULL,
	"oldest_age_ms" double precision NOT NULL,
	CONSTRAINT "queue_rollup_seconds_at_queue_pk" PRIMARY KEY("seconds","at","queue")
);
--> statement-breakpoint
CREATE TABLE "signalbox"."queue_sample" (
	"at" timestamp with time zone NOT NULL,
	"queue" text NOT NULL,
	"waiting" integer NOT NULL,
	"mean_age_ms" double precision NOT NULL,
	"oldest_age_ms" double precision NOT NULL,
	"running" integer NOT NULL,
	CONSTRAINT "queue_sample_at_queue_pk" PRIMARY KEY("at","queue")
);
--> statement-breakpoint
CREATE TABLE "signalbox"."delivery" (
	"id" bigserial PRIMARY KEY NOT NULL,
	"subscription_id" bigint NOT NULL,
	"name" text NOT NULL,
	"due_at" timestamp with time zone NOT NULL,
	"late_at" timestamp with time zone NOT NULL,
	"origin" text NOT NULL,
	"state" text NOT NULL,
	"cause" text,
	"error" text,
	"job_id" bigint,
	"in_turn" boolean DEFAULT false NOT NULL,
	"message_id" uuid DEFAULT gen_random_uuid() NOT NULL,
	"sent_at" timestamp with time zone,
	"sent_to" text,
	"accepted" json,
	"refused" json,
	"reruns" integer DEFAULT 0 NOT NULL,
	"rerun_at" timestamp with time zone,
	"bulk_id" bigint,
	"dismissed" boolean DEFAULT false NOT NULL,
	"created_at" timestamp with time zone DEFAULT now() NOT NULL,
	"finished_at" timestamp with time zone
);
--> statement-breakpoint
CREATE TABLE "signalbox"."report" (
	"delivery_id" bigint PRIMARY KEY NOT NULL,
	"filename" text NOT NULL,
	"content_type" text NOT NULL,
	"body" bytea NOT NULL,
	"created_at" timestamp with time zone DEFAULT now() NOT NULL
);
--> statement-breakpoint
CREATE TABLE "signalbox"."subscription" (
	"id" bigserial PRIMARY KEY NOT NULL,
	"name" text NOT NULL,
	"declared" boolean DEFAULT false NOT NULL,
	"declared_at" timestamp with time zone,
	"cron" text NOT NULL,
	"timezone" text NOT NULL,
	"task" text NOT NULL,
	"params" json NOT NULL,
	"destination" json,
	"target" text,
	"secret" text,
	"catch_up" text NOT NULL,
	"skip_overlap" boolean NOT NULL,
	"spread_ms" integer NOT NULL,
	"offset_ms" integer NOT NULL,
	"deadline_ms" bigint NOT NULL,
	"paused_at" timestamp with time zone,
	"paused_by" text,
	"next_due_at" timestamp with time zone,
	"problem" text,
	"created_at" timestamp with time zone DEFAULT now() NOT NULL,
	"updated_at" timestamp with time zone DEFAULT now() NOT NULL
);
--> statement-breakpoint
CREATE TABLE "signalbox"."sync_write" (
	"job_id" bigint PRIMARY KEY NOT NULL,
	"caller" text NOT NULL,
	"actor" text,
	"start_by" timestamp with time zone NOT NULL,
	"result" text
);
--> statement-breakpoint
ALTER TABLE "signalbox"."session" ADD CONSTRAINT "session_account_id_account_id_fk" FOREIGN KEY ("account_id") REFERENCES "signalbox"."account"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "signalbox"."session" ADD CONSTRAINT "session_token_id_access_token_id_fk" FOREIGN KEY ("token_id") REFERENCES "signalbox"."access_token"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "signalbox"."alert" ADD CONSTRAINT "alert_channel_alert_channel_name_fk" FOREIGN KEY ("channel") REFERENCES "signalbox"."alert_channel"("name") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "signalbox"."bulk_batch" ADD CONSTRAINT "bulk_batch_bulk_id_bulk_id_fk" FOREIGN KEY ("bulk_id") REFERENCES "signalbox"."bulk"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "signalbox"."rule_stop" ADD CONSTRAINT "rule_stop_rule_rule_name_fk" FOREIGN KEY ("rule") REFERENCES "signalbox"."rule"("name") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "signalbox"."report" ADD CONSTRAINT "report_delivery_id_delivery_id_fk" FOREIGN KEY ("delivery_id") REFERENCES "signalbox"."delivery"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
CREATE UNIQUE INDEX "access_token_hash" ON "signalbox"."access_token" USING btree ("hash");--> statement-breakpoint
CREATE UNIQUE INDEX "access_token_name" ON "signalbox"."access_token" USING btree ("name");--> statement-breakpoint
CREATE UNIQUE INDEX "account_name" ON "signalbox"."account" USING btree (lower("name"));--> statement-breakpoint
CREATE UNIQUE INDEX "session_hash" ON "signalbox"."session" USING btree ("hash");--> statement-breakpoint
CREATE INDEX "session_account" ON "signalbox"."session" USING btree ("account_id");--> statement-breakpoint
CREATE UNIQUE INDEX "alert_once" ON "signalbox"."alert" USING btree ("finding_id","channel","event");--> statement-breakpoint
CREATE INDEX "alert_pending" ON "signalbox"."alert" USING btree ("channel","id") WHERE state = 'pending';--> statement-breakpoint
CREATE INDEX "guard_run_latest" ON "signalbox"."guard_run" USING btree ("guard","at");--> statement-breakpoint
CREATE INDEX "audit_action" ON "signalbox"."audit" USING btree ("action","at");--> statement-breakpoint
CREATE INDEX "audit_target" ON "signalbox"."audit" USING btree ("target");--> statement-breakpoint
CREATE INDEX "bulk_running" ON "signalbox"."bulk" USING btree ("next_at") WHERE state = 'running';--> statement-breakpoint
CREATE INDEX "callback_awaited" ON "signalbox"."callback" USING btree ("expires_at") WHERE state = 'awaited';--> statement-breakpoint
CREATE INDEX "event_time" ON "signalbox"."event" USING btree ("at","id");--> statement-breakpoint
CREATE INDEX "event_name" ON "signalbox"."event" USING btree ("name" text_pattern_ops,"at","id");--> statement-breakpoint
CREATE INDEX "event_job" ON "signalbox"."event" USING btree ("job_id","at","id") WHERE job_id is not null;--> statement-breakpoint
CREATE INDEX "event_flush_moved" ON "signalbox"."event_flush" USING btree ("moved_at");--> statement-breakpoint
CREATE INDEX "fan_out_job" ON "signalbox"."fan_out" USING btree ("job_id");--> statement-breakpoint
CREATE INDEX "fan_out_unusual" ON "signalbox"."fan_out" USING btree ("state") WHERE state in ('staged', 'stopping', 'expired');--> statement-breakpoint
CREATE INDEX "fan_out_settled" ON "signalbox"."fan_out" USING btree ("retention","settled_at") WHERE state = 'settled';--> statement-breakpoint
CREATE INDEX "fan_out_inbox_order" ON "signalbox"."fan_out_inbox" USING btree ("fan_out_id","id");--> statement-breakpoint
CREATE INDEX "work_item_failed" ON "signalbox"."work_item" USING btree ("fan_out_id","position") WHERE state in ('failed', 'killed');--> statement-breakpoint
CREATE UNIQUE INDEX "finding_open" ON "signalbox"."finding" USING btree ("cause") WHERE closed_at is null;--> statement-breakpoint
CREATE INDEX "finding_closed" ON "signalbox"."finding" USING btree ("closed_at");--> statement-breakpoint
CREATE INDEX "attempt_job" ON "signalbox"."attempt" USING btree ("job_id");--> statement-breakpoint
CREATE INDEX "job_history_id" ON "signalbox"."job_history" USING btree ("id");--> statement-breakpoint
CREATE INDEX "job_history_finished" ON "signalbox"."job_history" USING btree ("finished_at","id");--> statement-breakpoint
CREATE INDEX "job_history_task" ON "signalbox"."job_history" USING btree ("task","finished_at");--> statement-breakpoint
CREATE INDEX "job_history_unsuccessful" ON "signalbox"."job_history" USING btree ("state","finished_at","id") WHERE state <> 'completed';--> statement-breakpoint
CREATE INDEX "job_history_rule" ON "signalbox"."job_history" USING btree ("rule","finished_at") WHERE rule is not null;--> statement-breakpoint
CREATE INDEX "job_history_parent" ON "signalbox"."job_history" USING btree ("parent_id","id") WHERE parent_id is not null;--> statement-breakpoint
CREATE INDEX "job_ready" ON "signalbox"."job" USING btree ("queue","task","priority","run_at","id") WHERE state = 'ready';--> statement-breakpoint
CREATE INDEX "job_scheduled" ON "signalbox"."job" USING btree ("held","run_at","id") WHERE state = 'scheduled';--> statement-breakpoint
CREATE INDEX "job_parked" ON "signalbox"."job" USING btree ("run_at") WHERE state = 'parked';--> statement-breakpoint
CREATE INDEX "job_claimed" ON "signalbox"."job" USING btree ("node_id") WHERE node_id is not null;--> statement-breakpoint
CREATE INDEX "job_key_ready" ON "signalbox"."job" USING btree ("queue","task","priority","concurrency_key","run_at","id") WHERE concurrency_key <> '' and state = 'ready';--> statement-breakpoint
CREATE INDEX "job_key_claimed" ON "signalbox"."job" USING btree ("task","concurrency_key") WHERE concurrency_key <> '' and node_id is not null;--> statement-breakpoint
CREATE INDEX "job_key_order" ON "signalbox"."job" USING btree ("task","concurrency_key","id") WHERE concurrency_key <> '' and (state <> 'scheduled' or failures > 0);--> statement-breakpoint
CREATE INDEX "job_stopped" ON "signalbox"."job" USING btree ("node_id") WHERE stop is not null;--> statement-breakpoint
CREATE INDEX "job_unrouted" ON "signalbox"."job" USING btree ("task") WHERE unrouted is not null;--> statement-breakpoint
CREATE INDEX "job_item" ON "signalbox"."job" USING btree ("item_of","item_position") WHERE item_of is not null;--> statement-breakpoint
CREATE INDEX "job_parent" ON "signalbox"."job" USING btree ("parent_id") WHERE parent_id is not null;--> statement-breakpoint
CREATE INDEX "job_rule" ON "signalbox"."job" USING btree ("rule","held") WHERE rule is not null;--> statement-breakpoint
CREATE INDEX "rate_use_window" ON "signalbox"."rate_use" USING btree ("kind","name","started_by");--> statement-breakpoint
CREATE INDEX "task_stat_rule" ON "signalbox"."task_stat" USING btree ("rule","at");--> statement-breakpoint
CREATE INDEX "task_stat_unfolded" ON "signalbox"."task_stat" USING btree ("at") WHERE not folded;--> statement-breakpoint
CREATE INDEX "rule_error_rule" ON "signalbox"."rule_error" USING btree ("rule","at");--> statement-breakpoint
CREATE UNIQUE INDEX "delivery_occurrence" ON "signalbox"."delivery" USING btree ("subscription_id","due_at");--> statement-breakpoint
CREATE INDEX "delivery_due" ON "signalbox"."delivery" USING btree ("due_at","id");--> statement-breakpoint
CREATE INDEX "delivery_undelivered" ON "signalbox"."delivery" USING btree ("state","due_at","id") WHERE state <> 'delivered';--> statement-breakpoint
CREATE INDEX "delivery_pending" ON "signalbox"."delivery" USING btree ("in_turn","subscription_id","due_at") WHERE state = 'pending';--> statement-breakpoint
CREATE INDEX "delivery_finished" ON "signalbox"."delivery" USING btree ("finished_at");--> statement-breakpoint
CREATE INDEX "delivery_late" ON "signalbox"."delivery" USING btree ("late_at") WHERE state = 'pending';--> statement-breakpoint
CREATE INDEX "delivery_reported" ON "signalbox"."delivery" USING btree ("state","finished_at") WHERE state in ('failed', 'missed') and not dismissed;--> statement-breakpoint
CREATE INDEX "delivery_bulk" ON "signalbox"."delivery" USING btree ("bulk_id") WHERE bulk_id is not null;--> statement-breakpoint
CREATE UNIQUE INDEX "subscription_name" ON "signalbox"."subscription" USING btree ("name","declared");--> statement-breakpoint
CREATE INDEX "subscription_due" ON "signalbox"."subscription" USING btree ("next_due_at");