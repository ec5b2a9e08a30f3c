-- The id of a job that is unfinished now, or else null. At `repeatable read` and above a query may show a job that
-- has finished since the transaction began. Only the primary key knows better, so it is tried with a row that is undone.
create or replace function signalbox.unfinished_job(job_id bigint) returns bigint language plpgsql strict as $$
begin
  if not exists (select from signalbox.live_job j where j.id = job_id) then return null; end if;
  if current_setting('transaction_isolation') = 'read committed' then return job_id; end if;
  begin
    insert into signalbox.live_job (id, state, task, queue, payload) values (job_id, 'scheduled', '', '', 'null');
    raise no_data_found;
  exception
    when unique_violation then return job_id;
    when no_data_found then return null;
  end;
end $$;
