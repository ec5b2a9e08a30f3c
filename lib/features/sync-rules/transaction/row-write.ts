import type { Queryable } from "../../../../db/connection";
import { errorCode, unwritableError } from "../../../../db/faults";
import { quoteName } from "../../../../db/sql-text";
import { messageOf, type ErrorCode } from "../../../model/errors";
import { WriteError } from "../../../model/sync";
import { unchanged } from "../../rules";
import type { RuleDefinition } from "../../rules/model/config";
import type { Row, WritePayload } from "../model/write";
import { columnsOf, type Column, type Table } from "./table";

const FAULTS: [sqlState: RegExp, code: ErrorCode][] = [
  [/^(23505|23503|23P01|23001|40|55P03)/, "conflict"],
  [/^42501/, "forbidden"],
  [/^(22|23|42|0A|54)/, "invalid"],
  [/^P0/, "rejected"],
];

/** Turns the database's refusal of a write into one for its caller. Other faults pass. */
export function explainRefusal(error: unknown): never {
  const unwritable = unwritableError(error);
  if (unwritable) throw new WriteError("unavailable", unwritable.message);
  const code = FAULTS.find(([state]) => state.test(errorCode(error) ?? ""))?.[1];
  if (!code) throw error;
  throw new WriteError(code, messageOf(error));
}

/** JSON texts. */
export interface NewAndOld {
  new: string | null;
  old: string | null;
}

// Every statement takes the same parameters, and names them all so that each has a type: the old row and the stored
// one as composite text, which keeps any type exactly; values by column as JSON; a rule; and where the old row lies.
const PARAMETERS =
  "with signalbox_parameters as (select $1::text, $2::text, $3::text, $4::text, $5::text, $6::text)";

export function isOwnStatement(query: string): boolean {
  return query.startsWith(PARAMETERS);
}

/** The statements that write one row. Every name in them is the catalog's, and every value a parameter. */
export class RowWrite {
  private values: Row;
  private oldRow: string | null = null;
  private place: { table: string; tuple: string } | undefined;
  private stored: { row: string; record: string } | undefined;

  constructor(
    private readonly tx: Queryable,
    private readonly table: Table,
    private readonly request: WritePayload,
  ) {
    this.values = request.values ?? {};
    columnsOf(table, this.values, "values", "write");
  }

  /** Finds and locks the row of an update or a delete. */
  async lock(): Promise<void> {
    const { op, where = {} } = this.request;
    if (op === "insert") return;
    const columns = columnsOf(this.table, where, "where", "read");
    const tests = columns.map(({ name }) =>
      where[name] === null
        ? `s.${quoteName(name)} is null`
        : `s.${quoteName(name)} = (select v.${quoteName(name)} from ${this.given(columns, "looseType")})`,
    );
    const rows = await this.query<{ row: string; table: string; tuple: string }>(
      `select (s.*)::text as row, s.tableoid::text as "table", s.ctid::text as tuple from ${this.table.name} s
       where ${tests.join(" and ")} limit 2 for ${op === "update" ? "no key update" : "update"} of s`,
      where,
    ).catch(explainRefusal);
    const [found] = rows;
    if (!found) throw new WriteError("not_found", `where: no row of ${this.table.name} matches.`);
    if (rows.length > 1) {
      throw new WriteError("conflict", `where: more than one row of ${this.table.name} matches.`);
    }
    [this.oldRow, this.place] = [found.row, found];
  }

  /** Works out an insert's defaults now, and once, so that `before` rules see what will be stored. */
  async fillDefaults(): Promise<void> {
    const missing = this.table.columns.filter(
      (column) => column.default !== null && !column.generated && !Object.hasOwn(this.values, column.name),
    );
    if (this.request.op !== "insert" || missing.length === 0) return;
    const defaults = missing.map(
      ({ name, type, exact, default: sql }) =>
        `(${sql})::${type}${exact ? "::text" : ""} as ${quoteName(name)}`,
    );
    const [row] = await this.query<{ values: Row }>(
      `select to_json(d.*) as "values" from (select ${defaults.join(", ")}) d`,
    ).catch(explainRefusal);
    this.values = { ...row?.values, ...this.values };
  }

  change(values: Row, field: string): void {
    columnsOf(this.table, values, field, "write");
    this.values = { ...this.values, ...values };
  }

  /** The rows as they stand, if the rule is switched on and fires on them. */
  async rowsFor({ name, condition, columns }: RuleDefinition): Promise<NewAndOld | undefined> {
    const { op } = this.request;
    const tests = ["exists (select from signalbox.rule where name = $4::text and state = 'active')"];
    if (columns && op === "update") tests.push(`not ${unchanged(columns)}`);
    if (condition !== undefined) tests.push(`(${condition}\n) is true`);
    const [rows] = await this.query<NewAndOld>(
      `select ${op === "delete" ? "null" : this.json("new")} as new, ${op === "insert" ? "null" : this.json("old")} as old
       from ${this.row("old_row")} as old, ${this.newRow()} as new, unnest(array['${op.toUpperCase()}']) as tg_op
       where ${tests.reduceRight((rest, test) => `case when ${test} then ${rest} else false end`, "true")}`,
      this.values,
      name,
    );
    return rows;
  }

  /** Tells a fault of the values from a fault of a condition that reads them. */
  async checkValues(): Promise<void> {
    const columns = columnsOf(this.table, this.values, "values", "write");
    if (columns.length > 0)
      await this.query(`select from ${this.given(columns)}`, this.values).catch(explainRefusal);
  }

  /** Runs the write itself, and returns the row as JSON text. */
  async store(): Promise<string> {
    const [stored] = await this.query<{ row: string; record: string }>(
      `${this.statement()} returning (target.*)::text as row, ${this.json("target")} as record`,
      this.values,
    ).catch(explainRefusal);
    const gone = `No row of ${this.table.name} was written: a rule or a trigger took it away.`;
    if (!stored) throw new WriteError("conflict", gone);
    this.stored = stored;
    return stored.record;
  }

  /** The record again, for what `after` rules have made of it. A row with no primary key cannot be found again. */
  async reread(): Promise<string | undefined> {
    const sameKey = this.sameKey("new_row");
    if (this.request.op === "delete" || !sameKey) return undefined;
    const [row] = await this.query<{ record: string }>(
      `select ${this.json("target")} as record from ${this.table.name} target where ${sameKey}`,
    );
    return row?.record;
  }

  private statement(): string {
    const target = `${this.table.name} as target`;
    const columns = columnsOf(this.table, this.values, "values", "write");
    const names = columns.map(({ name }) => quoteName(name)).join(", ");
    const select = `select * from ${this.given(columns)}`;
    if (this.request.op === "insert") {
      return `insert into ${target} ${names ? `(${names}) ${select}` : "default values"}`;
    }
    const found =
      this.sameKey("old_row") || "target.tableoid = $5::text::oid and target.ctid = $6::text::tid";
    if (this.request.op === "delete") return `delete from ${target} where ${found}`;
    return `update ${target} set (${names}) = (${select}) where ${found}`;
  }

  private sameKey(row: "old_row" | "new_row"): string {
    return this.table.columns
      .filter((column) => column.key)
      .map(({ name }) => `target.${quoteName(name)} = (select k.${quoteName(name)} from ${this.row(row)} k)`)
      .join(" and ");
  }

  private newRow(): string {
    if (this.stored && this.request.op !== "delete") return this.row("new_row");
    const given = columnsOf(this.table, this.values, "values", "write");
    if (given.length === 0) return `unnest(array[null::${this.table.name}])`;
    const list = this.table.columns.map(
      (column) => `${given.includes(column) ? "v" : "old"}.${quoteName(column.name)}`,
    );
    return `lateral (select ${list.join(", ")} from ${this.given(given)})`;
  }

  private row(parameter: "old_row" | "new_row"): string {
    return `unnest(array[${parameter === "old_row" ? "$1" : "$2"}::text::${this.table.name}])`;
  }

  private given(columns: readonly Column[], type: "type" | "looseType" = "type"): string {
    const list = columns.map((column) => `${quoteName(column.name)} ${column[type]}`);
    return `json_to_record($3::text::json) as v (${list.join(", ")})`;
  }

  private json(row: string): string {
    return `(select signalbox.row_json(r.*) from (select ${this.table.selectList} from (select ${row}.*) s) r)`;
  }

  private query<Result extends object>(text: string, values: Row = {}, rule = ""): Promise<Result[]> {
    const parameters = [this.oldRow, this.stored?.row ?? null, JSON.stringify(values), rule];
    const place = [this.place?.table ?? null, this.place?.tuple ?? null];
    return this.tx.unsafe<Result[]>(`${PARAMETERS} ${text}`, [...parameters, ...place], { prepare: true });
  }
}
