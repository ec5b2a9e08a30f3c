-- Takes jobs out of their batch's claim, and returns the claim as it was. It does nothing, and returns no row, unless all
-- of them are still in it. That is the fence: a job leaves a batch once. The claim must match too, since a failover that
-- loses a batch may give its id to another.
create or replace function signalbox.close_places(batch bigint, under_claim bigint, places int4multirange)
returns setof signalbox.job_claim language plpgsql rows 1 as $$
declare
  held signalbox.job_claim;
begin
  select * into held from signalbox.job_claim where batch_id = batch and claim = under_claim for update;
  if (held.open @> places) is not true then return; end if;
  if held.open = places then
    delete from signalbox.job_claim where batch_id = batch;
  else
    update signalbox.job_claim set open = open - places where batch_id = batch;
  end if;
  return next held;
end $$;
