-- A trigger, so that it also sees what a node of the release before this one deletes.
create or replace function signalbox.note_expired_deliveries() returns trigger
language plpgsql set search_path = pg_catalog, pg_temp as $$
begin
  insert into signalbox.expired_deliveries as e (subscription_id, name, first_due_at, last_due_at)
  select subscription_id, (array_agg(name order by id desc))[1], min(due_at), max(due_at) from expired
  where origin <> 'run-now' and (job_id is not null or state = 'delivered')
  group by subscription_id order by subscription_id
  on conflict (subscription_id) do update
  set name = excluded.name, first_due_at = least(e.first_due_at, excluded.first_due_at),
      last_due_at = greatest(e.last_due_at, excluded.last_due_at);
  return null;
end $$;
