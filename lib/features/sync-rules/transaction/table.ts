import type { Queryable } from "../../../../db/connection";
import { WriteError } from "../../../model/sync";
import { didYouMean } from "../../../model/text/suggest";
import { didYouMeanTable } from "../../rules";
import type { Row } from "../model/write";

export interface Column {
  name: string;
  type: string;
  /** Without its length or precision, so that a value in `where` is not rounded to match. */
  looseType: string;
  /** An `int8` or a `numeric`, whose digits a JavaScript number may lose. */
  exact: boolean;
  /** Only the database may give it a value. */
  generated: boolean;
  /** SQL. */
  default: string | null;
  key: boolean;
}

export interface Table {
  /** Qualified and quoted. */
  name: string;
  schema: string;
  /** Whether the session finds names in that schema. */
  onPath: boolean;
  columns: Column[];
  /** Makes a payload of a row `s`, as async rules have it. */
  selectList: string;
  /** The sync rules that are installed on it, whatever their switches say. */
  rules: string[];
}

/** Read for each write, so that a column is known from the moment that it is added. */
export async function readTable(sql: Queryable, name: string): Promise<Table> {
  const [table] = await sql<Table[]>`
    select t.name, n.nspname as schema, n.nspname = any (current_schemas(false)) as "onPath",
      signalbox.rule_columns(c.oid) as "selectList",
      (select coalesce(json_agg(r.name), '[]') from signalbox.rule r
       where r.definition ->> 'table' = t.name and r.definition ->> 'when' <> 'async') as rules,
      (select coalesce(json_agg(json_build_object(
          'name', a.attname, 'type', format_type(a.atttypid, a.atttypmod), 'looseType', format_type(a.atttypid, -1),
          'exact', signalbox.rule_text_cast(a.atttypid) <> '', 'generated', a.attgenerated <> '' or a.attidentity = 'a',
          'default', (select pg_get_expr(d.adbin, d.adrelid) from pg_attrdef d where (d.adrelid, d.adnum) = (c.oid, a.attnum)),
          'key', a.attnum = any (coalesce(k.conkey, '{}'))) order by a.attnum), '[]')
       from pg_attribute a left join pg_constraint k on k.conrelid = c.oid and k.contype = 'p'
       where a.attrelid = c.oid and a.attnum > 0 and not a.attisdropped) as columns
    from pg_class c join pg_namespace n on n.oid = c.relnamespace, format('%I.%I', n.nspname, c.relname) as t (name)
    where c.oid = to_regclass(${name}::text) and c.relkind in ('r', 'p') and n.nspname not in ('pg_catalog', 'signalbox')`;
  if (table) return table;
  const hint = await didYouMeanTable(sql, name);
  throw new WriteError("not_found", `There is no table ${name} to write to.${hint}`);
}

/** The columns that `row` names, in the table's order. `field` is the start of an error's message. */
export function columnsOf(table: Table, row: Row, field: string, use: "read" | "write"): Column[] {
  const refuse = (problem: string): WriteError => new WriteError("invalid", `${field}: ${problem}`);
  const rounded = (each: unknown): boolean => Number.isInteger(each) && !Number.isSafeInteger(each);
  for (const [name, value] of Object.entries(row)) {
    const column = table.columns.find((each) => each.name === name);
    if (!column) {
      const known = table.columns.map((each) => each.name);
      throw refuse(`${table.name} has no column "${name.slice(0, 100)}".${didYouMean(name, known)}`);
    }
    if (use === "write" && column.generated)
      throw refuse(`the column "${name}" is generated, and takes no value.`);
    if (column.exact && [value].flat(Infinity).some(rounded))
      throw refuse(`"${name}" is past 2^53, where numbers lose digits. Send a string.`);
  }
  return table.columns.filter((column) => Object.hasOwn(row, column.name));
}
