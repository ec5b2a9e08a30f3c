import * as z from "zod";
import { durationText } from "../../lib/model/duration";
import { code, table } from "./markdown";
import { notes, type Note } from "./notes";

type Schema = z.core.$ZodType;

/** The text to show for a schema that is described elsewhere, by its definition, which its copies share. */
export type Links = Map<object, string>;

export interface Field extends Partial<Note> {
  /** With those of the objects around it: `backoff.max`, `jobs[].task`. */
  name: string;
  type: string;
  required: boolean;
  schema: Schema;
}

/** A schema and those that it wraps, down to the one that says what may be written. */
function layersOf(schema: Schema): Schema[] {
  if (schema instanceof z.ZodPipe) {
    const first = layersOf(schema.in);
    const core = first.at(-1);
    const isOpen = (each: unknown): boolean =>
      [z.ZodTransform, z.ZodCustom, z.ZodUnknown].some((kind) => each instanceof kind);
    const saysLittle = isOpen(core) || (core instanceof z.ZodArray && isOpen(core.element));
    return [schema, ...first, ...(saysLittle && !isOpen(schema.out) ? layersOf(schema.out) : [])];
  }
  if (schema instanceof z.ZodLazy) return [schema];
  const { def } = schema._zod;
  return [
    schema,
    ...("innerType" in def && def.innerType instanceof z.ZodType ? layersOf(def.innerType) : []),
  ];
}

function linkOf(layers: Schema[], links: Links): string | undefined {
  return layers.map((layer) => links.get(layer._zod.def)).find(Boolean);
}

function coreType(core: Schema | undefined, links: Links): string {
  if (core instanceof z.ZodEnum) return core.options.map(code).join(", ");
  if (core instanceof z.ZodLiteral) return [...core.values].map(code).join(", ");
  if (core instanceof z.ZodArray) return `list of ${typeOf(core.element, links)}`;
  if (core instanceof z.ZodRecord) return `map of ${typeOf(core.valueType, links)}`;
  if (core instanceof z.ZodISODateTime || core instanceof z.ZodDate) return "time";
  if (core instanceof z.ZodUnion)
    return [...new Set(core.options.map((option) => typeOf(option, links)))].join(" or ");
  const type = core?._zod.def.type ?? "unknown";
  return ["unknown", "any", "custom", "lazy", "transform"].includes(type) ? "any" : type;
}

export function typeOf(schema: Schema, links: Links = new Map()): string {
  const layers = layersOf(schema);
  const given = layers.map((layer) => notes.get(layer)?.type).find(Boolean);
  const meta = layers.map((layer) => z.globalRegistry.get(layer)).find(Boolean);
  const range = [meta?.minimum, meta?.maximum].map((end) => Number(end).toLocaleString("en")).join(" to ");
  const type =
    given ??
    linkOf(layers, links) ??
    (meta?.type === "integer" ? `integer, ${range}` : meta?.["x-range"] && `duration, ${meta["x-range"]}`) ??
    coreType(layers.at(-1), links);
  return layers.some((layer) => layer instanceof z.ZodNullable) ? `${type} or null` : String(type);
}

function defaultOf(layers: Schema[], type: string): string | undefined {
  const value = layers.find((layer) => layer instanceof z.ZodDefault || layer instanceof z.ZodPrefault)?.def
    .defaultValue;
  if (value === undefined || /^(\[\]|\{\}|""|null)$/.test(JSON.stringify(value))) return undefined;
  if (typeof value === "number" && type.startsWith("duration")) return code(durationText(value));
  return code(value);
}

/** Every field within a schema, at any depth, each followed by its own. */
export function fieldsOf(schema: Schema, links: Links = new Map(), path = ""): Field[] {
  const outer = layersOf(schema);
  const core = outer.at(-1);
  if (linkOf(outer, links)) return [];
  if (core instanceof z.ZodArray) return fieldsOf(core.element, links, path && `${path}[]`);
  if (core instanceof z.ZodRecord) return fieldsOf(core.valueType, links, path && `${path}.<name>`);
  if (core instanceof z.ZodUnion) return merged(core.options.flatMap((each) => fieldsOf(each, links, path)));
  if (!(core instanceof z.ZodObject)) return [];
  return Object.entries<Schema>(core.shape).flatMap(([key, value]) => {
    const layers = layersOf(value);
    const all = layers.flatMap((layer) => notes.get(layer) ?? []);
    const note = all.find((each) => each.meaning) ?? all[0];
    const [name, type] = [path ? `${path}.${key}` : key, typeOf(value, links)];
    const required = !z.safeParse(value, undefined).success;
    const field = { ...note, name, type, required, schema: value };
    return [{ ...field, default: note?.default ?? defaultOf(layers, type) }, ...fieldsOf(value, links, name)];
  });
}

/** The members of a union may have the same field. */
function merged(fields: Field[]): Field[] {
  const byName = new Map<string, Field>();
  for (const field of fields) {
    const first = byName.get(field.name) ?? field;
    const both = (key: "type" | "meaning", joint: string): string =>
      [first[key], first[key]?.includes(field[key] ?? "") ? "" : field[key]].filter(Boolean).join(joint);
    byName.set(field.name, { ...first, type: both("type", ", "), meaning: both("meaning", " ") });
  }
  return [...byName.values()];
}

export function fieldTable(heading: string, fields: Field[]): string {
  return table(
    [heading, "Type", "Default", "Meaning"],
    fields.map((field) => [
      code(field.name),
      field.type,
      field.default ?? (field.required ? "required" : ""),
      field.meaning,
    ]),
  );
}

export function undescribed(fields: Field[]): string[] {
  return fields.filter((field) => !field.meaning).map((field) => `${field.place} ${field.name}`);
}
