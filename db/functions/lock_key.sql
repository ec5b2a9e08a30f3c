-- Takes a key's turn until the transaction ends. It writes nothing if the key has a row.
create or replace function signalbox.lock_key(task text, key text) returns void language plpgsql as $$
#variable_conflict use_variable
begin
  insert into signalbox.job_key as k (task, key) values (task, key)
  on conflict on constraint job_key_task_key_pk do update set job_id = k.job_id where false;
end $$;
