import type { Queryable } from "../../../../db/connection";
import { errorCode } from "../../../../db/faults";
import { quoteName } from "../../../../db/sql-text";
import { messageOf, SignalboxError } from "../../../model/errors";
import { didYouMean } from "../../../model/text/suggest";
import type { RuleDefinition } from "../model/config";
import { cannotLookUp, didYouMeanTable } from "../table-hints";

interface Table {
  tableId: string;
  /** Qualified and quoted, and then its two parts, unquoted. */
  name: string;
  schema: string;
  relation: string;
  kind: string;
  /** This role may alter the table. */
  owned: boolean;
  /** The table's owner if it is partitioned: making a partition copies the trigger, in that role's name. */
  partitionOwner: string | null;
  mayTrigger: boolean;
  columns: string[];
}

/** A rule, checked against the database. The `table` of its definition is qualified and quoted. */
export type CheckedRule = Omit<Table, "name"> & { definition: RuleDefinition; searchPath: string };

/** `selectList` is what `signalbox.rule_columns` gives today for the columns of its payload. */
export type ResolvedRule = CheckedRule & { selectList: string };

// A stray `$1`, bad data, unsupported features, unknown schemas, and errors of syntax, names and rights.
const BAD_SQL = /^(08P01|22|0A|3F|42)/;

function refuse(rule: RuleDefinition, field: string, problem: string): SignalboxError {
  return new SignalboxError("invalid", `Rule "${rule.name}" cannot be installed. ${field}: ${problem}`);
}

async function findTable(tx: Queryable, rule: RuleDefinition): Promise<Table> {
  const [table] = await tx<Table[]>`
    select c.oid::text as "tableId", format('%I.%I', n.nspname, c.relname) as name, n.nspname as schema,
           c.relname as relation, c.relkind::text as kind,
           case c.relkind when 'p' then pg_get_userbyid(c.relowner) end as "partitionOwner",
           pg_has_role(c.relowner, 'usage') as owned, has_table_privilege(c.oid, 'trigger') as "mayTrigger",
           to_json(array(select attname from pg_attribute
                         where attrelid = c.oid and attnum > 0 and not attisdropped)) as columns
    from pg_class c join pg_namespace n on n.oid = c.relnamespace
    where c.oid = to_regclass(${rule.table}::text)`.catch((error: unknown) => {
    if (!BAD_SQL.test(errorCode(error) ?? "")) throw error;
    throw refuse(rule, "table", cannotLookUp(rule.table, error));
  });
  if (table) return table;
  throw refuse(rule, "table", `there is no table ${rule.table}.${await didYouMeanTable(tx, rule.table)}`);
}

function checkTable(rule: RuleDefinition, table: Table, maySelectMissing: boolean): void {
  if (!["r", "p"].includes(table.kind)) throw refuse(rule, "table", `${table.name} is not a table.`);
  if (["signalbox", "pg_catalog"].includes(table.schema)) {
    throw refuse(rule, "table", `a rule cannot watch the schema ${table.schema}.`);
  }
  if (rule.when === "async" && !table.mayTrigger) {
    throw refuse(rule, "table", `this role needs the TRIGGER privilege on ${table.name}.`);
  }
  for (const field of maySelectMissing ? (["columns"] as const) : (["columns", "select"] as const)) {
    const column = rule[field]?.find((each) => !table.columns.includes(each));
    if (column === undefined) continue;
    throw refuse(rule, field, `${table.name} has no column "${column}".${didYouMean(column, table.columns)}`);
  }
}

/**
 * The schemas that a condition sees: the table's, then those on this role's own path. The function runs with
 * our rights, so one that every role may create objects in is left out: anyone could plant an operator there.
 */
async function visibleSchemas(tx: Queryable, table: Table): Promise<{ name: string; open: boolean }[]> {
  return tx<{ name: string; open: boolean }[]>`
    select name, has_schema_privilege('public', name, 'create') as open
    from unnest(${table.schema}::name || current_schemas(false)) with ordinality as path (name, position)
    where name not in ('pg_catalog', 'signalbox') and name !~ '^pg_temp'
    group by name order by min(position)`;
}

/** Has PostgreSQL parse and plan the condition or the key as the trigger will see it, without running it. */
async function checkExpression(
  tx: Queryable,
  rule: RuleDefinition,
  field: "condition" | "key",
  searchPath: string,
  openSchemas: string[],
): Promise<void> {
  const [session] = await tx<{ path: string }[]>`select current_setting('search_path') as path`;
  await tx`select set_config('search_path', ${searchPath}, true)`;
  const noRows = `unnest(null::${rule.table}[])`;
  const query = `select from ${noRows} as new, ${noRows} as old, unnest(null::text[]) as tg_op
    where (${rule[field]}\n)${field === "key" ? "::text is null" : " is true"} limit 0`;
  // The extended protocol takes one statement only.
  await tx.unsafe(query, [], { simple: false }).catch((error: unknown) => {
    const code = errorCode(error) ?? "";
    if (!BAD_SQL.test(code)) throw error;
    let hint = "";
    if (code === "42702") hint = " Write new.column or old.column.";
    if (["42883", "42P01", "42704"].includes(code) && openSchemas.length) {
      hint = ` Names in ${openSchemas.join(", ")} must be qualified, since every role may create objects there.`;
    }
    throw refuse(rule, field, `${messageOf(error)}.${hint}`);
  });
  await tx`select set_config('search_path', ${session?.path ?? ""}, true)`;
}

/** Throws an error that names the rule and its faulty field. It must run in a transaction, and needs no schema of ours. */
export async function checkRule(
  tx: Queryable,
  rule: RuleDefinition,
  { maySelectMissing = false } = {},
): Promise<CheckedRule> {
  const table = await findTable(tx, rule);
  checkTable(rule, table, maySelectMissing);
  const definition = { ...rule, table: table.name };
  const expressions = (["condition", "key"] as const).filter((field) => rule[field] !== undefined);
  const schemas = expressions.length === 0 ? [] : await visibleSchemas(tx, table);
  const trusted = schemas.filter(({ open }) => !open).map(({ name }) => quoteName(name));
  const searchPath = ["pg_catalog", ...trusted, "pg_temp"].join(", ");
  const openSchemas = schemas.filter(({ open }) => open).map(({ name }) => name);
  for (const field of expressions) await checkExpression(tx, definition, field, searchPath, openSchemas);
  return { ...table, definition, searchPath };
}

export async function resolveRule(
  tx: Queryable,
  rule: RuleDefinition,
  options?: { maySelectMissing: boolean },
): Promise<ResolvedRule> {
  const checked = await checkRule(tx, rule, options);
  const selected = rule.select ? tx`signalbox.rule_selected(root, ${rule.select}::text[])` : tx`null`;
  const [{ selectList }] = await tx<[{ selectList: string }]>`
    select signalbox.rule_columns(root, ${selected}) as "selectList"
    from (select ${checked.tableId}::oid as id) t, coalesce(pg_partition_root(id), id) as root`;
  return { ...checked, selectList };
}
