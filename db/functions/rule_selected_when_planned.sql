-- As rule_columns_when_planned, for a rule with a `select`.
create or replace function signalbox.rule_selected_when_planned(relation regclass, names text[]) returns text
language plpgsql immutable as $$
begin
  return signalbox.rule_columns(relation, signalbox.rule_selected(relation, names));
end $$;
