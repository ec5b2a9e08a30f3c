-- For what a client of 0.1.0 would get wrong: it knows of neither batches nor the features' hooks.
create or replace function signalbox.refuse_old_client() returns boolean language plpgsql stable as $$
begin
  raise exception 'This database has been migrated to Signalbox 0.2.0 or later. Upgrade this application''s signalbox package to match. Until then it can only enqueue jobs and track events.'
    using errcode = 'feature_not_supported', hint = 'If this is a query of your own on signalbox.job, read jobs through the API instead.';
end $$;
