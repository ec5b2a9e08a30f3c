import { quoteName, quoteText } from "../../../../db/sql-text";
import { JOBS_ARE_REPLICATED, ruleTag } from "../../../engine/store";
import type { ResolvedRule } from "./resolve-rule";
import { unchanged, VALUE_FORMATS } from "./value-formats";

/**
 * Always true. A session keeps its plan for an expression, and would fail on it for good once a column's type
 * had changed; a plan that holds a table's id is made afresh whenever that table is altered.
 */
function dependsOn(tableId: string): string {
  return `'${tableId}'::regclass is not null`;
}

/**
 * `columns` and `condition` are here and not in the trigger's definition, where they would block ALTER TABLE.
 * The block writes nothing, so its subtransaction takes no transaction id.
 */
function filter({ definition: { name, columns, condition }, tableId }: ResolvedRule): string {
  const tests: string[] = [];
  if (columns) {
    tests.push(`if tg_op = 'UPDATE' then
      if ${dependsOn(tableId)} and ${unchanged(columns)} then return null; end if;
    end if;`);
  }
  if (condition !== undefined) {
    tests.push(`if not (${dependsOn(tableId)} and (${condition}\n    ) is true) then return null; end if;`);
  }
  if (!tests.length) return "";
  return `
  begin
    ${tests.join("\n    ")}
  exception
    -- A deadlock or a serialization failure is no fault of the condition: the writer must try again.
    when transaction_rollback then raise;
    when others or assert_failure then
      perform signalbox.report_rule_error(${quoteText(name)}, sqlstate, sqlerrm);
      return null;
  end;`;
}

function payload(table: string, rowJson: (row: "new" | "old") => string, more = ""): string {
  return `select to_json(p.*) into signalbox_payload from (
      select ${quoteText(table)}::text as "table", lower(tg_op) as op,
        case when tg_op <> 'DELETE' then ${rowJson("new")} end as "new",
        case when tg_op <> 'INSERT' then ${rowJson("old")} end as "old"${more}) p;`;
}

/** Expressions for the payload's select list: as a plan may keep it, as it is now, and for a row that is too large. */
function selectLists(rule: ResolvedRule): Record<"planned" | "current" | "key", string> {
  const { definition, tableId } = rule;
  const names = definition.select && `array[${definition.select.map(quoteText).join(", ")}]`;
  return names
    ? {
        planned: `signalbox.rule_selected_when_planned('${tableId}'::regclass, ${names})`,
        current: `signalbox.rule_columns(signalbox_table, signalbox.rule_selected(signalbox_table, ${names}))`,
        key: `signalbox.rule_columns(tg_relid, signalbox.rule_selected_key(tg_relid, ${names}))`,
      }
    : {
        planned: `signalbox.rule_columns_when_planned('${tableId}'::regclass)`,
        current: "signalbox.rule_columns(signalbox_table)",
        key: "signalbox.rule_columns(tg_relid, signalbox.rule_key(tg_relid))",
      };
}

/** A key that fails is a null one, so the write still gets a job. */
function enqueue({ definition: { name, task, key, debounce }, tableId }: ResolvedRule): string {
  const job = `${quoteText(name)}, ${quoteText(task)}, signalbox_state is not distinct from 'held', signalbox_depth, signalbox_payload`;
  if (key === undefined) return `perform signalbox.enqueue_rule_job(\n    ${job});`;
  return `declare
    signalbox_key text;
  begin
    begin
      signalbox_key := case when ${dependsOn(tableId)} then (${key}\n      )::text end;
    exception
      when transaction_rollback then raise;
      when others or assert_failure then perform signalbox.report_key_error(${quoteText(name)}, sqlerrm);
    end;
    perform signalbox.enqueue_keyed_rule_job(
      ${job}, signalbox_key, ${debounce?.wait ?? "null"}, ${debounce?.max ?? "null"});
  end;`;
}

/** The function's SET clauses, which keep the writer's own settings from its condition and its payload. */
export function triggerSettings({ searchPath }: ResolvedRule): string {
  const formats = Object.entries(VALUE_FORMATS).map(([name, value]) => `set ${name} = '${value}'`);
  return [`set search_path = ${searchPath}`, ...formats].join(" ");
}

/** The body of a rule's trigger function. It is installed again only when this text changes. */
export function triggerSource(rule: ResolvedRule): string {
  const { definition, tableId, selectList, schema, relation } = rule;
  const lists = selectLists(rule);
  const name = quoteText(definition.name);
  // Planned once a session, this is three times as quick as `rule_row`, which serves once the columns change.
  const plannedRow = (row: string): string =>
    `(select to_json(r.*) from (select ${selectList} from (select ${row}.*) s where ${dependsOn(tableId)}) r)`;
  const anyRow = (row: string): string => `signalbox.rule_row(signalbox_columns, ${row})`;

  return `#variable_conflict use_column
-- Written by Signalbox from its config, to run with ${JSON.stringify(triggerSettings(rule))}.
declare
  signalbox_state text := (select r.state from signalbox.rule r where r.name = ${name});
  signalbox_depth integer;
  signalbox_table regclass;
  signalbox_columns text;
  signalbox_payload json;
begin
  if signalbox_state = 'inactive' then return null; end if;
  signalbox_depth := signalbox.rule_depth('${ruleTag(definition.name)}');
  if signalbox_depth is null then return null; end if;
  -- Where the jobs are replicated too, this row's job comes from the publisher.
  if current_setting('session_replication_role') = 'replica' then
    if ${JOBS_ARE_REPLICATED} then return null; end if;
  end if;
  if tg_table_name <> ${quoteText(relation)} or tg_table_schema <> ${quoteText(schema)} then
    if signalbox.rule_table_replaced(tg_relid, ${quoteText(quoteName(schema))}, ${quoteText(definition.table)}) then return null; end if;
  end if;${filter(rule)}

  signalbox_table := coalesce(pg_partition_root(tg_relid), tg_relid);
  -- An older snapshot than the statement's may miss a new column, and a plan must not keep that answer.
  if signalbox_table = '${tableId}'::regclass and current_setting('transaction_isolation') = 'read committed' then
    signalbox_columns := ${lists.planned};
  else
    signalbox_columns := ${lists.current};
  end if;
  if signalbox_columns = ${quoteText(selectList)} then
    ${payload(definition.table, plannedRow)}
  else
    ${payload(definition.table, anyRow)}
  end if;
  if not signalbox.rule_payload_fits(signalbox_payload::text) then
    signalbox_columns := ${lists.key};
    ${payload(definition.table, anyRow, ', true as "byKey"')}
  end if;

  ${enqueue(rule)}
  return null;
end`;
}
