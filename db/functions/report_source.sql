-- What a report is made from. One whose source differs from its subscription's is rendered again.
create or replace function signalbox.report_source(task text, params json) returns bytea
language sql stable as $$
  select sha256(convert_to(task || ' ' || params::text, 'UTF8'))
$$;
