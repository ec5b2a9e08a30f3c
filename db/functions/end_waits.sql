-- Ends those of a job's named waits whose message or time has come, under its claim. Returns the time of the first
-- message that it has held back, or infinity, or null if the claim has changed.
--
-- A message that was sent before a wait's timeout counts, however late the job looks. It is not taken while an earlier
-- ending is unsettled, since that may decide a race, and the loser must leave the message for a later step.
create or replace function signalbox.end_waits(job bigint, held bigint, names text[]) returns timestamptz
language plpgsql set enable_seqscan = off set enable_bitmapscan = off set jit = off as $$
declare
  -- Of more than this many at once, none is likely to be in a race.
  race_size constant integer := 10;
  moment timestamptz := clock_timestamp();
  known timestamptz := 'infinity';
  last_taken timestamptz;
  first_other timestamptz;
  offer record;
  taken signalbox.message;
begin
  perform from signalbox.step_job f where f.job_id = job and f.claim = held for share;
  if not found then return null; end if;
  delete from signalbox.step_wake w where w.job_id = job;

  select min(case when s.state = 'waiting' then s.due_at else s.finished_at end) into first_other
  from unnest(names) as n (name), lateral (select * from signalbox.step where job_id = job and name = n.name offset 0) s
  where s.settled is null and (s.state in ('completed', 'failed') or s.state = 'waiting' and s.due_at <= moment);

  for offer in
    select s.name, s.due_at, s.names_key, w.key, m.sent_at, count(*) over () as offers
    from unnest(names) as n (name),
      lateral (select key from signalbox.message_wait where job_id = job and step = n.name offset 0) w,
      lateral (select id, sent_at from signalbox.message where key = w.key order by id limit 1) m,
      lateral (select * from signalbox.step where job_id = job and name = n.name offset 0) s
    where (m.sent_at <= s.due_at) is not false
    order by m.id, s.began_after desc, s.position
  loop
    if offer.sent_at > first_other or last_taken is not null and offer.offers <= race_size then
      known := greatest(offer.sent_at, last_taken);
      exit;
    end if;
    perform from signalbox.step s where s.job_id = job and s.name = offer.name and s.state = 'waiting' for update;
    continue when not found;
    delete from signalbox.message m where m.id = (
      select id from signalbox.message where key = offer.key and (sent_at <= offer.due_at) is not false
      order by id limit 1 for update skip locked)
    returning m.* into taken;
    continue when not found;
    last_taken := greatest(last_taken, taken.sent_at);
    update signalbox.step s
    set state = 'completed', finished_at = taken.sent_at,
      result = concat('{', case when offer.names_key then '"key":' || to_json(offer.key) || ',' end, '"data":', taken.data, '}')
    where s.job_id = job and s.name = offer.name;
    perform signalbox.drop_wait(job, offer.name);
  end loop;

  for offer in
    select s.name from unnest(names) as n (name),
      lateral (select * from signalbox.step where job_id = job and name = n.name offset 0) s
    where s.state = 'waiting' and s.due_at <= least(moment, known) and not exists (
      select from signalbox.message_wait w,
        lateral (select sent_at from signalbox.message where key = w.key order by id limit 1) m
      where w.job_id = job and w.step = s.name and m.sent_at <= s.due_at)
  loop
    update signalbox.step s
    set state = 'completed', finished_at = s.due_at, result = case s.kind when 'receive' then '{"timedOut":true}' end
    where s.job_id = job and s.name = offer.name and s.state = 'waiting';
    perform signalbox.drop_wait(job, offer.name);
  end loop;
  return known;
end $$;
