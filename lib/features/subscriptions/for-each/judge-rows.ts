import { posix } from "node:path";
import { setImmediate } from "node:timers/promises";
import { declarationOf, destinationTarget, type Destination } from "../../../destinations/model";
import { fillPath } from "../../../destinations/placeholders";
import { NUMBERS_AS_TEXT } from "../../../model/config/payload-schema";
import { messageOf } from "../../../model/errors";
import { groupBy } from "../../../model/group-by";
import type { Cell } from "../../../model/rows";
import { toJsonText } from "../../../model/text/json-text";
import { isStorable, toStorable, UNSTORABLE_HINT } from "../../../model/text/storable-text";
import { listed } from "../../../model/text/words";
import type { TaskTraits } from "../../reports";
import { inSteps } from "../csv/in-steps";
import { SAME_FOR_ALL, UNSTORABLE_JSON, type RowValues } from "../model/for-each";
import type { ForEach } from "../model/input";
import { paramsCheck } from "../saving/check-params";
import { fitCell, fitColumns, isObject, isTo, wouldRound, type Fit } from "./fit-params";
import { badList, type List } from "./read-list";
import { recipientFault } from "./row-destination";

/** What rows are judged against. */
export interface RowSettings extends TaskTraits {
  task: string;
  /** JSON text. */
  params: string;
  forEach: ForEach;
  destination: Destination;
  signed: boolean;
}

export interface JudgedRow {
  number: number;
  values: RowValues;
  /** What it lays over the subscription's params. */
  params: Record<string, unknown>;
  /** Null if the list has no such column, and "" if the row has no value in it. */
  to: string | null;
  fault?: string;
}

export interface JudgedList {
  rows: JudgedRow[];
  /** Each column by its name in `values`, with the param that it fills. */
  columns: { name: string; param: string | null; isTo: boolean }[];
}

/** A task's row may have a list of addresses. */
function readTo(cell: Cell): string {
  const to = cell?.trim() ?? "";
  if (!/^\[\s*["\]]/.test(to)) return to;
  try {
    return [JSON.parse(to)].flat().join(", ");
  } catch {
    return to;
  }
}

/** The row's path, where its id, and the name that a task gives its report, are taken to be its own. The send refuses any clash that is left. */
function pathOf({ number, to, values }: JudgedRow, { destination, isSql }: RowSettings): string {
  const own = `row ${number}`;
  const filling = {
    id: own,
    filename: isSql ? "report" : own,
    name: "",
    dueAt: new Date(0),
    timezone: "UTC",
    row: values,
  };
  return posix.normalize(fillPath(to ?? destinationTarget(destination), filling)).toLowerCase();
}

/** Nothing tells whose file it is, so no row writes it. */
function refuseSharedPaths(rows: readonly JudgedRow[], settings: RowSettings): void {
  const sound = rows.filter(({ fault }) => !fault);
  for (const sharing of groupBy(sound, (row) => pathOf(row, settings))) {
    const [first, second] = sharing;
    if (!second || new Set(sharing.map(({ params }) => JSON.stringify({ ...params, to: null }))).size === 1)
      continue;
    for (const row of sharing) {
      const other = (row === first ? second : first).number;
      row.fault = `row ${other} has the same path. Give each its own, by a to column or by a column's {placeholder} in the path`;
    }
  }
}

/** Returns what says why the report cannot be made from a row's cells. */
function paramsJudge(
  { task, schema, forEach }: RowSettings,
  base: Record<string, unknown>,
  fits: Fit[],
): (params: JudgedRow["params"]) => string | undefined {
  const check = paramsCheck(task, schema);
  const telling = fits.filter(({ param }) => fits.length === 1 || !isTo({ name: param }));
  return (params) => {
    // A report that takes no value for "all" would show this row everyone's data.
    if (!forEach.sameReport && telling.every(({ param }) => (params[param] ?? "") === ""))
      return `has no value for ${listed(telling.map(({ param }) => param))}`;
    const long = fits.filter((fit) => wouldRound(params[fit.param], fit)).map(({ param }) => param);
    if (long.length > 0 && !schema?.[NUMBERS_AS_TEXT])
      return `${listed(long)}: has more digits than a number can hold. Have ${task} take it as a string`;
    const standIns = Object.fromEntries(long.map((param) => [param, 0]));
    try {
      const text = toJsonText({ ...base, ...params, ...standIns }, "params", true);
      return UNSTORABLE_JSON.test(text) ? UNSTORABLE_HINT : check(text);
    } catch (error) {
      return messageOf(error);
    }
  };
}

/** Makes each row's params and recipient, and says what is wrong with it. Throws if no row of this list may be sent. */
export async function judgeRows(list: List, settings: RowSettings): Promise<JudgedList> {
  const { task, destination, signed, schema, forEach } = settings;
  const given: unknown = JSON.parse(settings.params);
  const base = isObject(given) ? given : {};
  const { target } = declarationOf(destination.type);
  // A job's payload is shown to viewers, who must not see a webhook's URL.
  const fits = fitColumns(list.columns, schema, { params: base, passTo: target.name !== "url" });
  const columns = list.columns.map((column, at) => ({
    name: isTo(column) ? "to" : toStorable(column.name),
    param: fits.find((fit) => fit.at === at)?.param ?? null,
    isTo: isTo(column),
  }));
  if (fits.length === 0 && list.rows.length > 0 && !forEach.sameReport) {
    const names = listed(columns.map(({ name }) => name));
    const message = `${task} takes none of the list's columns (${names}), so everyone would get the same data. Name a column after one of its params. ${SAME_FOR_ALL}`;
    throw badList(message, "columns-unused");
  }

  const toAt = columns.findIndex((column) => column.isTo);
  if (toAt < 0 && list.rows.length > 0 && destinationTarget(destination) === "") {
    const names = listed(columns.map(({ name }) => name));
    throw badList(
      `The list has no column "to" (it has ${names}), and the destination has no ${target.name} of its own`,
    );
  }
  const paramsFault = paramsJudge(settings, base, fits);
  function judge(cells: Cell[], number: number): JudgedRow {
    const stored = cells.map((cell) => cell && toStorable(cell));
    const values = Object.fromEntries(columns.map(({ name }, at) => [name, stored[at] ?? null]));
    const params = Object.fromEntries(fits.map((fit) => [fit.param, fitCell(stored[fit.at] ?? null, fit)]));
    const to = toAt < 0 ? null : toStorable(readTo(stored[toAt] ?? null));
    const fault = cells.some((cell) => cell !== null && !isStorable(cell))
      ? UNSTORABLE_HINT
      : ((to === null ? undefined : recipientFault(destination, to, signed)) ?? paramsFault(params));
    return { number, values, params, to, fault };
  }
  const rows: JudgedRow[] = [];
  for (const step of inSteps(list.rows)) {
    for (const cells of step) rows.push(judge(cells, rows.length + 1));
    // A console has others to serve.
    await setImmediate();
  }
  if (target.name === "path") refuseSharedPaths(rows, settings);
  return { rows, columns };
}
