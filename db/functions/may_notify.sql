-- Whether this transaction is the one to notify the nodes. One that notifies holds a lock on the whole server while
-- its commit is flushed, so 50 that all did would commit one at a time. Of the open transactions that began within
-- the same 20 ms only the first does, and nodes look again after each notification for what the others commit.
--
-- A transaction that has notified cannot be prepared, and nothing tells beforehand which will be. So on a server
-- that allows PREPARE TRANSACTION only our own connections notify, and sessions that set signalbox.notify to on.
create or replace function signalbox.may_notify(topic text) returns boolean language sql as $$
  select case when
    case lower(current_setting('signalbox.notify', true))
      when 'on' then true when 'true' then true when 'off' then false when 'false' then false
      else current_setting('max_prepared_transactions') = '0' or starts_with(current_setting('application_name'), 'signalbox ')
    end
  then pg_try_advisory_xact_lock(hashtext('signalbox.notify.' || topic), (date_part('epoch', now()) * 50)::bigint::bit(32)::integer)
  else false end
$$;
