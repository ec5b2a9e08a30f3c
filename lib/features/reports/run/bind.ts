import { isRecord } from "../../../model/is-record";
import { lexSql, type Token } from "../model/lex-sql";
import type { ParamType } from "../model/params";
import { isParam, paramOf } from "../model/statement";

/** A value as text. With no type, it takes the one that its place asks for, as a quoted literal does. */
export interface Binding {
  text: string | null;
  type?: string | undefined;
  isList?: boolean;
}

/** Gives the binding of `:name` or `:name.member`. */
export type Bindings = (name: string, member: string | undefined) => Binding;

export interface Query {
  sql: string;
  /** The names that are parameters even in a subscript. */
  names: readonly string[];
  bindings: Bindings;
}

function toText(value: unknown): string | null {
  if (value === null || value === undefined) return null;
  if (value instanceof Date) return value.toISOString();
  return typeof value === "object" ? JSON.stringify(value) : String(value);
}

function toArrayText(values: readonly unknown[]): string {
  const elements = values
    .map(toText)
    .map((text) => (text === null ? "NULL" : `"${text.replace(/["\\]/g, "\\$&")}"`));
  return `{${elements.join()}}`;
}

/** The narrowest, as for literals: `date - bigint` is no operator, and a numeric cannot use an integer's index. */
function integerType(values: readonly unknown[]): string {
  const fits = (bits: bigint): boolean =>
    values.every((value) => {
      const whole = BigInt(typeof value === "number" ? value : String(value));
      return whole >= -(2n ** bits) && whole < 2n ** bits;
    });
  return fits(31n) ? "integer" : fits(63n) ? "bigint" : "numeric";
}

const SQL_TYPES = { number: "numeric", boolean: "boolean", date: "date", time: "timestamptz" };

const isPeriod = (value: unknown): value is Record<"start" | "end", string> =>
  isRecord(value) &&
  Object.keys(value).length === 2 &&
  [value.start, value.end].every((day) => typeof day === "string" && /^\d{4}-\d\d-\d\d$/.test(day));

function bind(value: unknown, type: ParamType, isList: boolean): Binding {
  if (type === "period")
    return { text: isPeriod(value) ? `[${value.start},${value.end}]` : null, type: "daterange" };
  const given = [value].flat().filter((each) => each !== null && each !== undefined);
  const element = type === "text" ? undefined : type === "integer" ? integerType(given) : SQL_TYPES[type];
  const text = Array.isArray(value) ? toArrayText(value) : toText(value);
  return { text, type: element && (isList ? `${element}[]` : element), isList };
}

const memberOf = (value: unknown, member: string): unknown =>
  isRecord(value) && Object.hasOwn(value, member) ? value[member] : null;

/** For a saved report, whose values have been checked against these types. */
export function byDeclaration(
  params: readonly { name: string; type: ParamType; list?: boolean | undefined }[],
  values: Record<string, unknown>,
): Bindings {
  return (name, member) => {
    const { type = "text", list = false } = params.find((param) => param.name === name) ?? {};
    const value = memberOf(values, name);
    return member ? bind(memberOf(value, member), "date", false) : bind(value, type, list);
  };
}

function typeOf(value: unknown): ParamType {
  if (isPeriod(value)) return "period";
  const given = [value].flat().filter((each) => each !== null && each !== undefined);
  const all = (test: (each: unknown) => boolean): boolean => given.length > 0 && given.every(test);
  if (all((each) => Number.isInteger(each) || typeof each === "bigint")) return "integer";
  if (all((each) => typeof each === "number")) return "number";
  if (all((each) => typeof each === "boolean")) return "boolean";
  return all((each) => each instanceof Date) ? "time" : "text";
}

/** For a report of the config, each of whose values has the type that it would have as a literal. */
export function byValue(values: unknown): Bindings {
  return (name, member) => {
    const whole = memberOf(values, name);
    const value = member ? memberOf(whole, member) : whole;
    return bind(value, member && isPeriod(whole) ? "date" : typeOf(value), Array.isArray(value));
  };
}

const EXAMPLES: Record<string, unknown> = { integer: 1, number: 1, boolean: true };

/** For a plan of a report of the config: null, with the type that a value of each field of its schema would have. */
export function byExample(fields: Record<string, unknown>): Bindings {
  function exampleOf(field: unknown): unknown {
    if (!isRecord(field)) return null;
    if (Array.isArray(field.anyOf)) return exampleOf(field.anyOf[0]);
    if (field.type === "array") return [exampleOf(field.items)];
    if (field.format === "date") return "2000-01-01";
    return isRecord(field.properties) ? examplesOf(field.properties) : EXAMPLES[String(field.type)];
  }
  const examplesOf = (all: Record<string, unknown>): object =>
    Object.fromEntries(Object.entries(all).map(([name, field]) => [name, exampleOf(field)]));
  const bindings = byValue(examplesOf(fields));
  return (name, member) => ({ ...bindings(name, member), text: null });
}

export interface Bound {
  /** With `$1` for each `:name`. Each line is where it was. */
  text: string;
  values: (string | null)[];
}

/** `asText` holds the numbers of the parameters for which the server could find no type. */
export function toBound({ sql, names, bindings }: Query, asText: ReadonlySet<number> = new Set()): Bound {
  const tokens = lexSql(sql);
  const replaced = new Map<Token, string>();
  const numbers = new Map<string, number>();
  const values: Bound["values"] = [];

  tokens.forEach((token, at) => {
    if (!isParam(token, names)) return;
    const near = (offset: number): string => tokens[at + offset]?.text ?? "";
    const { text, type, isList } = bindings(paramOf(token), token.text.split(".")[1]);
    // `is null` gives no type, and the server would not take one from a later use of the same number.
    const isTested = !type && near(1) === "is" && [near(2), near(3)].includes("null");
    const key = `${token.text} ${isTested}`;
    const number = numbers.get(key) ?? values.push(text);
    numbers.set(key, number);
    const cast = type ?? (isTested || asText.has(number) ? (isList ? "text[]" : "text") : undefined);
    replaced.set(token, cast ? `($${number}::${cast})` : `$${number}`);

    const [not, keyword] = [tokens[at - 3], tokens[at - 2]];
    if (isList && keyword?.text === "in" && near(-1) === "(" && near(1) === ")") {
      if (not?.text === "not") replaced.set(not, "");
      replaced.set(keyword, not?.text === "not" ? " <> all" : " = any");
    }
  });

  let [text, from] = ["", 0];
  for (const token of tokens) {
    const replacement = replaced.get(token);
    if (replacement === undefined) continue;
    text += sql.slice(from, token.start) + replacement;
    from = token.end;
  }
  return { text: text + sql.slice(from), values };
}
