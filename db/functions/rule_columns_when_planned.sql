-- Declared immutable, which it is not, so that the planner runs it once and keeps the answer in the caller's plan.
-- A plan that holds a table's id is made afresh whenever that table is altered.
create or replace function signalbox.rule_columns_when_planned(relation regclass) returns text
language plpgsql immutable as $$
begin
  return signalbox.rule_columns(relation);
end $$;
