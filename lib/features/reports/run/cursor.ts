import type { TransactionSql } from "postgres";
import { errorCode } from "../../../../db/faults";
import { messageOf } from "../../../model/errors";
import { rowsOf, type Cell, type Column, type Rows } from "../../../model/rows";
import { zoneReadAs } from "../../../model/text/timezone-problem";
import { toBound, type Query } from "./bind";
import { cellParser, toColumns } from "./cells";
import { ReportError, toReportError } from "./sql-fault";

/** Where a report's query runs. */
export interface Session {
  tx: TransactionSql;
  /** A comment that starts each statement. */
  tag?: string;
  /** Runs once the query has been planned. */
  afterPlan?(): Promise<void>;
  /** Runs after each fetch, before its rows are given out. */
  afterFetch?(): Promise<void>;
  /** Returns the error to throw in place of the fault, if it knows a better one. It never throws. */
  close(fault?: unknown): Promise<unknown>;
}

/** The oid of `unknown`. The server then finds the type, and the driver sends the text as it is. */
const UNTYPED = 705;
/** A parameter whose type the server cannot tell, or tells in two ways. */
const NO_TYPE = ["42P18", "42P08"];

const FIRST_ROWS = 200;
const MOST_ROWS = 5000;
const BATCH_CHARACTERS = 256 * 1024;

const INVALID_SETTING = "22023";

/** The server's name for each zone that it has not known by the subscription's. */
const serverZones = new Map<string, string>();

/** The lexer and the cells depend on these. In the subscription's zone, a date starts when its readers' day does. */
async function applySettings(tx: TransactionSql, timezone: string): Promise<void> {
  await Promise.all([
    tx.unsafe("savepoint settings"),
    tx`
      select set_config('timezone', ${serverZones.get(timezone) ?? timezone}::text, true),
        set_config('datestyle', 'ISO', true), set_config('extra_float_digits', '1', true),
        set_config('standard_conforming_strings', 'on', true), set_config('cursor_tuple_fraction', '1', true)`,
    tx.unsafe("savepoint report"),
  ]);
}

/** Browsers still give old names such as Asia/Calcutta, which a server's tzdata may lack. */
async function applyOtherName(tx: TransactionSql, timezone: string): Promise<void> {
  await tx.unsafe("rollback to settings");
  const known = await tx<{ name: string }[]>`select name from pg_catalog.pg_timezone_names where name ~ '/'`;
  const wanted = zoneReadAs(timezone);
  const same = wanted && known.find(({ name }) => zoneReadAs(name) === wanted);
  if (!same) throw new ReportError("run", `The database does not know the time zone ${timezone}`);
  serverZones.set(timezone, same.name);
  await applySettings(tx, timezone);
}

/**
 * The grammar admits only a query here, and the protocol only one statement. The server plans it and checks its
 * privileges, but runs none of it.
 */
export async function declareCursor(session: Session, query: Query, timezone: string): Promise<void> {
  const { tx, tag = "" } = session;
  await applySettings(tx, timezone).catch((error: unknown) => {
    if (errorCode(error) !== INVALID_SETTING) throw error;
    return applyOtherName(tx, timezone);
  });
  for (const asText = new Set<number>(); ;) {
    const { text, values } = toBound(query, asText);
    const statement = `${tag}declare report no scroll cursor for ${text}`;
    // Without parameters the driver would use the simple protocol, which takes any number of statements.
    const options = { prepare: false, simple: false };
    try {
      await tx.unsafe(
        statement,
        values.map((value) => tx.typed(value, UNTYPED)),
        options,
      );
      return;
    } catch (error) {
      const number =
        NO_TYPE.includes(errorCode(error) ?? "") && Number(/\$(\d+)/.exec(messageOf(error))?.[1]);
      if (!number || asText.has(number)) throw toReportError(error, query.sql, statement);
      asText.add(number);
      await tx.unsafe("rollback to report");
    }
  }
}

async function fetchRows(session: Session, { sql }: Query, count: number): Promise<[Cell[][], Column[]]> {
  try {
    const fetch = session.tx.unsafe(`${session.tag ?? ""}fetch ${count} from report`);
    const rows = await fetch.parsers(cellParser).values();
    await session.afterFetch?.();
    return [Array.from(rows), toColumns(rows.columns)];
  } catch (error) {
    throw toReportError(error, sql);
  }
}

/** As many rows as fill a batch, if they are as wide as the last. */
function nextCount(rows: readonly Cell[][]): number {
  let characters = 0;
  for (const row of rows) for (const cell of row) characters += 8 + (cell?.length ?? 0);
  return Math.max(1, Math.min(MOST_ROWS, Math.floor((BATCH_CHARACTERS * rows.length) / (characters || 1))));
}

/** The rows of a query. The session is closed when they end, which for a small report is before this returns. */
export async function openRows(
  session: Session,
  query: Query,
  timezone: string,
  limit = Infinity,
): Promise<Rows> {
  async function fail(fault: unknown): Promise<never> {
    throw (await session.close(fault)) ?? fault;
  }
  let count = Math.min(FIRST_ROWS, limit);
  await declareCursor(session, query, timezone).catch(fail);
  await session.afterPlan?.().catch(fail);
  const [first, columns] = await fetchRows(session, query, count).catch(fail);
  if (first.length < count || first.length === limit) {
    await session.close();
    return rowsOf(columns, first.length > 0 ? [first] : []);
  }

  async function* batches(): AsyncGenerator<Cell[][]> {
    try {
      for (let [rows, left] = [first, limit]; rows.length > 0;) {
        yield rows;
        left -= rows.length;
        if (rows.length < count || left === 0) return;
        count = Math.min(nextCount(rows), left);
        [rows] = await fetchRows(session, query, count).catch(fail);
      }
    } finally {
      await session.close();
    }
  }
  return rowsOf(columns, batches());
}
