-- What a client of 0.1.0 calls in place of `queue_write`.
create or replace function signalbox.request_write(
  relation text, op text, actor text, payload json, caller text, timeout_ms float8, lease_ms float8,
  out table_name text, out id bigint, out created_at text, out settings jsonb, out refusal text
) language plpgsql as $$
begin
  perform signalbox.refuse_old_client();
end $$;
