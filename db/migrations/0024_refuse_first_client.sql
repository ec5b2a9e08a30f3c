-- For what a client of 0.1.0 would get wrong: it knows of neither batches nor the features' hooks.
create or replace function signalbox.refuse_old_client() returns boolean language plpgsql stable as $$
begin
  raise exception 'This database has been migrated to Signalbox 0.2.0 or later. Upgrade this application''s signalbox package to match. Until then it can only enqueue jobs and track events.'
    using errcode = 'feature_not_supported', hint = 'If this is a query of your own on signalbox.job, read jobs through the API instead.';
end $$;
--> statement-breakpoint
-- What a client of 0.1.0 calls in place of `queue_write`.
create or replace function signalbox.request_write(
  relation text, op text, actor text, payload json, caller text, timeout_ms float8, lease_ms float8,
  out table_name text, out id bigint, out created_at text, out settings jsonb, out refusal text
) language plpgsql as $$
begin
  perform signalbox.refuse_old_client();
end $$;
--> statement-breakpoint
create or replace view signalbox.job as select * from signalbox.live_job where signalbox.refuse_old_client();
--> statement-breakpoint
-- A delivery and a write end in their features' hooks.
drop function signalbox.finish_delivery(), signalbox.finish_write() cascade;
--> statement-breakpoint
drop function signalbox.destination_key, signalbox.key_of_destination,
  signalbox.add_job(text, json, text, integer, timestamptz, text, boolean, text);
