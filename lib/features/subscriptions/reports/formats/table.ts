import type { Cell, Column, ColumnKind } from "../../../../model/rows";
import { wallClock } from "../../../../model/text/wall-clock";

/** What a format writes. */
export interface Table {
  title: string;
  /** Instants are shown as this zone's clocks show them. */
  timezone: string;
  columns: readonly Column[];
  /** The first batch, which `batches` gives too. */
  sample: readonly Cell[][];
  batches: AsyncIterable<Cell[][]>;
}

const DAY_MS = 86_400_000;
const REMEMBERED_DAYS = 50_000;
const TIME = /^(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)(?:(\.\d*[1-9])0*|\.0+)?Z?$/;

/** Gives a zone's offset at a whole second. To ask `Intl` for each cell took longer than all the rest of a report. */
function offsetsOf(timezone: string): (ms: number) => number {
  const lookUp = (ms: number): number => {
    const { date, time } = wallClock(new Date(ms), timezone);
    return Date.parse(`${date}T${time}Z`) - ms;
  };
  const atMidnight = new Map<number, number>();
  const ofDay = (day: number): number => {
    if (atMidnight.size > REMEMBERED_DAYS) atMidnight.clear();
    const offset = atMidnight.get(day) ?? lookUp(day * DAY_MS);
    atMidnight.set(day, offset);
    return offset;
  };
  return (ms) => {
    const day = Math.floor(ms / DAY_MS);
    const offset = ofDay(day);
    return offset === ofDay(day + 1) ? offset : lookUp(ms);
  };
}

/** Gives a cell as a person reads it. That changes only times, which become `2030-01-31 08:30:00` with any fraction. */
export function readableIn(timezone: string): (cell: string, kind: ColumnKind | undefined) => string {
  const offsetAt = offsetsOf(timezone);
  return (cell, kind) => {
    const [, seconds, fraction = ""] =
      ((kind === "instant" || kind === "timestamp") && TIME.exec(cell)) || [];
    if (seconds === undefined) return cell;
    if (kind === "timestamp") return seconds.replace("T", " ") + fraction;
    const ms = Date.parse(`${seconds}Z`);
    const local = new Date(ms + offsetAt(ms));
    // In the first and the last year a zone's date may have no such form.
    const year = local.getUTCFullYear();
    return year > 1 && year < 9999 ? local.toISOString().slice(0, 19).replace("T", " ") + fraction : cell;
  };
}

export interface Digits {
  whole: string;
  decimals: string;
  exponent: string;
}

/** Undefined for `NaN` and the infinities. */
export function digitsOf(number: string): Digits | undefined {
  const [, whole, decimals = "", exponent = ""] = /^-?(\d+)(?:\.(\d+))?(e[+-]?\d+)?$/i.exec(number) ?? [];
  return whole === undefined ? undefined : { whole, decimals, exponent };
}

/** Excel keeps this many digits of a number, and a double at least as many. */
export const KEPT_DIGITS = 15;
const DECIMALS_OF_MONEY = 4;

/** Whether those digits reach its fourth decimal. What follows that is taken for the tail of a division. */
export function keepsAmount({ whole, decimals }: Digits): boolean {
  const needed = Math.min(decimals.replace(/0+$/, "").length, DECIMALS_OF_MONEY);
  return whole.length + needed <= KEPT_DIGITS;
}
