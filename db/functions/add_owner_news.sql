-- A trigger, so that the news is stored with the delivery's end, whichever of the many statements wrote that.
create or replace function signalbox.add_owner_news() returns trigger
language plpgsql set search_path = pg_catalog, pg_temp as $$
begin
  insert into signalbox.owner_news (delivery_id, reruns, state, subscription_id)
  select new.id, new.reruns, new.state, s.id from signalbox.subscription s
  where s.id = new.subscription_id and s.owner is not null
  on conflict do nothing;
  return null;
end $$;
