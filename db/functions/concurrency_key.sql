-- Inlined by the planner, so a task without a key pays nothing. `settings` is the task's row in the catalogue.
create or replace function signalbox.concurrency_key(settings jsonb, payload json) returns text language sql immutable as $$
  select case when settings ? 'concurrencyKey' then signalbox.key_at(payload, settings ->> 'concurrencyKey') else '' end
$$;
