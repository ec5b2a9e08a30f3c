import { loosely } from "../../../destinations/model/placeholder";
import type { JsonSchema } from "../../../model/config/payload-schema";
import type { Cell, Column, ColumnKind } from "../../../model/rows";
import { roundedNumberFault } from "../../../model/text/json-text";

// A list's cells are text. Here each column finds its param, and each cell the type that the report takes.

/** A column that fills a param. */
export interface Fit {
  at: number;
  kind: ColumnKind;
  param: string;
  /** The JSON types that the param takes. Empty if its schema does not say. */
  types: Set<string>;
}

export const isTo = ({ name }: Pick<Column, "name">): boolean => name.trim().toLowerCase() === "to";

export const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);

const typeOf = (value: unknown): string => (Array.isArray(value) ? "array" : typeof value);

/** A schema with those that it refers to, or is a union or an intersection of. */
function branchesOf(node: unknown, root: JsonSchema, seen = new Set<unknown>()): JsonSchema[] {
  if (!isObject(node) || seen.has(node)) return [];
  seen.add(node);
  const name = /^#\/\$defs\/(.+)$/.exec(String(node.$ref))?.[1];
  const referred = name !== undefined && isObject(root.$defs) ? root.$defs[name] : undefined;
  const inner = [referred, node.anyOf, node.oneOf, node.allOf].flat();
  return [node, ...inner.flatMap((each) => branchesOf(each, root, seen))];
}

/** The params that a schema names with their types, and whether it takes others too. */
function readSchema(schema: JsonSchema = {}): { named: Map<string, Set<string>>; open: boolean } {
  const objects = branchesOf(schema, schema).filter((each) => isObject(each.properties));
  const named = new Map<string, Set<string>>();
  for (const [name, field] of objects.flatMap((each) => Object.entries(each.properties ?? {}))) {
    const types = branchesOf(field, schema).flatMap((each) =>
      each.type ? [each.type].flat().map(String) : [each.enum ?? each.const ?? []].flat().map(typeOf),
    );
    named.set(name, new Set([...(named.get(name) ?? []), ...types]));
  }
  return { named, open: objects.length === 0 || objects.some((each) => each.additionalProperties) };
}

/**
 * Which columns fill which params. A report that names its params gets only those. `to` never replaces a param that the
 * subscription sets, such as the end of a period, and goes to a report that does not name it only with `passTo`.
 */
export function fitColumns(
  columns: readonly Column[],
  schema: JsonSchema | undefined,
  { params, passTo }: { params: Record<string, unknown>; passTo: boolean },
): Fit[] {
  const { named, open } = readSchema(schema);
  const known = [...named.keys(), ...(open ? Object.keys(params) : [])];
  const taken = new Set(columns.map(({ name }) => name));
  return columns.flatMap(({ name, kind }, at): Fit[] => {
    const near = known.find((each) => loosely(each) === loosely(name) && !taken.has(each));
    const found = known.includes(name) ? name : near;
    if (isTo({ name }) && (Object.hasOwn(params, found ?? "to") || !(found ?? passTo))) return [];
    const param = found ?? (open ? name : undefined);
    if (param === undefined) return [];
    taken.add(param);
    const types = new Set([...(named.get(param) ?? [])].map((type) => type.replace("integer", "number")));
    return [{ at, kind, param, types }];
  });
}

const NUMBER = /^[-+]?\d+(\.\d+)?(e[-+]?\d+)?$/i;
const digitsOf = (text: string): string => text.replace(/e.*|\D/gi, "").replace(/^0+|(?<=[1-9])0+$/g, "");

/** Undefined unless JavaScript holds every digit. */
function exactNumber(cell: string): number | undefined {
  const number = NUMBER.test(cell) ? Number(cell) : NaN;
  const isSafe = Math.abs(number) <= Number.MAX_SAFE_INTEGER;
  return isSafe && digitsOf(String(number)) === digitsOf(cell) ? number : undefined;
}

function exactJson(cell: string): unknown {
  try {
    return roundedNumberFault(cell) ? undefined : JSON.parse(cell);
  } catch {
    return undefined;
  }
}

const booleanOf = (cell: string): boolean | undefined =>
  /^(true|false)$/i.test(cell) ? /^t/i.test(cell) : undefined;

const READERS: Partial<Record<ColumnKind, (cell: string) => unknown>> = {
  number: exactNumber,
  boolean: booleanOf,
  json: exactJson,
};

/** A cell as its param's value: of its column's type if the param takes that, else of one that it does take, else as text. */
export function fitCell(cell: Cell, { kind, types }: Fit): unknown {
  if (cell === null) return null;
  const natural = READERS[kind]?.(cell) ?? cell;
  if (types.size === 0 || types.has(typeOf(natural))) return natural;
  if (types.has("string")) return cell;
  const json = types.has("object") || types.has("array") ? exactJson(cell) : undefined;
  const number = types.has("number") ? exactNumber(cell.trim()) : undefined;
  return json ?? number ?? (types.has("boolean") ? booleanOf(cell) : undefined) ?? cell;
}

/** Whether a cell is a number that its param would take only by rounding it. */
export function wouldRound(value: unknown, { types }: Fit): boolean {
  return typeof value === "string" && types.has("number") && !types.has("string") && NUMBER.test(value);
}
