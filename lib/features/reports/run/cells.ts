import { COLUMN_KINDS, type Cell, type Column, type ColumnKind } from "../../../model/rows";

/** By the oids of PostgreSQL's types. A domain comes as its base type, and any other type is text. */
const OIDS: Partial<Record<ColumnKind, number[]>> = {
  number: [20, 21, 23, 26, 700, 701, 1700],
  boolean: [16],
  date: [1082],
  timestamp: [1114],
  instant: [1184],
  json: [114, 3802],
};

function kindOf(oid: number): ColumnKind {
  return COLUMN_KINDS.find((kind) => OIDS[kind]?.includes(oid)) ?? "text";
}

/** A second column named `id` is `id_2`, since a row is also an object. */
export function toColumns(fields: readonly { name: string; type: number }[]): Column[] {
  const own = new Set(fields.map(({ name }) => name));
  const given = new Set<string>();
  return fields.map((field) => {
    let { name } = field;
    for (let count = 2; given.has(name) || (name !== field.name && own.has(name)); count++)
      name = `${field.name}_${count}`;
    given.add(name);
    return { name, kind: kindOf(field.type) };
  });
}

const TIMESTAMP = /^(\d{4}-\d\d-\d\d) (\d\d:\d\d:\d\d)(\.\d+)?(?:([+-])(\d\d)(?::(\d\d))?(?::(\d\d))?)?$/;

/** The fraction stays text, since a Date would drop its microseconds. */
function toInstant(text: string): string {
  const [, date, time, fraction = "", sign, hours = 0, minutes = 0, seconds = 0] = TIMESTAMP.exec(text) ?? [];
  if (!sign) return text;
  const offsetMs = 1000 * (3600 * Number(hours) + 60 * Number(minutes) + Number(seconds));
  const utc = new Date(Date.parse(`${date}T${time}Z`) + (sign === "+" ? -offsetMs : offsetMs)).toISOString();
  return /^\d/.test(utc) ? `${utc.slice(0, 19)}${fraction}Z` : text;
}

const CONVERSIONS: Partial<Record<ColumnKind, (text: string) => Cell>> = {
  boolean: (text) => (text === "t" ? "true" : "false"),
  timestamp: (text) => (TIMESTAMP.test(text) ? text.replace(" ", "T") : text),
  instant: toInstant,
};

/** For the driver: from the server's text to a cell. Null keeps the text. */
export function cellParser({ type }: { type: number }): ((text: string) => Cell) | null {
  return CONVERSIONS[kindOf(type)] ?? null;
}
