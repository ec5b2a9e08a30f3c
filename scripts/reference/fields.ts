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

function plural(type: string): string {
  return type.replace(/(?<=^| or )(string|number|object|time)\b/g, "$1s");
}

function rangeOf(...ends: unknown[]): string {
  return ends.map((end) => Number(end).toLocaleString("en")).join(" to ");
}

function coreType(core: Schema | undefined, links: Links): string {
  if (core instanceof z.ZodEnum) return core.options.map(code).join(", ");
  if (core instanceof z.ZodLiteral) return [...core.values].map(code).join(", ");
  if (core instanceof z.ZodArray) return `list of ${plural(typeOf(core.element, links))}`;
  if (core instanceof z.ZodRecord) return `map of ${plural(typeOf(core.valueType, links))}`;
  if (core instanceof z.ZodNumber && Number.isFinite(core.maxValue))
    return `number, ${rangeOf(core.minValue, core.maxValue)}`;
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
  const type =
    given ??
    linkOf(layers, links) ??
    (meta?.type === "integer"
      ? `integer, ${rangeOf(meta.minimum, meta.maximum)}`
      : meta?.["x-range"] && `duration, ${meta["x-range"]}`) ??
    coreType(layers.at(-1), links);
  return layers.some((layer) => layer instanceof z.ZodNullable) ? `${type}, or null` : String(type);
}

function defaultOf(layers: Schema[], type: string): string | undefined {
  const value = layers.find((layer) => layer instanceof z.ZodDefault || layer instanceof z.ZodPrefault)?.def
    .defaultValue;
  if (value === undefined || /^(\[\]|\{\}|""|null)$/.test(JSON.stringify(value))) return undefined;
  if (typeof value === "number" && type.startsWith("duration")) return code(durationText(value));
  return code(value);
}

function isRequired(schema: Schema): boolean {
  return !z.safeParse(schema, undefined).success;
}

/** Every field within a schema, at any depth, each followed by its own. The required ones come first. */
export function fieldsOf(schema: Schema, links: Links = new Map(), path = ""): Field[] {
  const outer = layersOf(schema);
  const core = outer.at(-1);
  if (linkOf(outer, links)) return [];
  if (core instanceof z.ZodArray) return fieldsOf(core.element, links, path && `${path}[]`);
  if (core instanceof z.ZodRecord) return fieldsOf(core.valueType, links, path && `${path}.<name>`);
  if (core instanceof z.ZodUnion) return merged(core.options.map((each) => fieldsOf(each, links, path)));
  if (!(core instanceof z.ZodObject)) return [];
  return Object.entries<Schema>(core.shape)
    .sort(([, a], [, b]) => Number(isRequired(b)) - Number(isRequired(a)))
    .flatMap(([key, value]) => {
      const layers = layersOf(value);
      const all = layers.flatMap((layer) => notes.get(layer) ?? []);
      // Such a field is made from a list of names, and the object around it explains it.
      if (all.length === 0 && layers.at(-1) instanceof z.ZodUnknown) return [];
      const note = all.find((each) => each.meaning) ?? all[0];
      const [name, type] = [path ? `${path}.${key}` : key, typeOf(value, links)];
      const field = { ...note, name, type, required: isRequired(value), schema: value };
      return [
        { ...field, default: note?.default ?? defaultOf(layers, type) },
        ...fieldsOf(value, links, name),
      ];
    });
}

/** The fields of a union's members. One that several have is listed once, and is required only if all require it. */
function merged(members: Field[][]): Field[] {
  const all = members.flat();
  return all
    .filter((field) => all.find(({ name }) => name === field.name) === field)
    .map((field) => {
      const same = all.filter(({ name }) => name === field.name);
      const described = same.find(({ meaning }) => meaning) ?? field;
      const types = new Set(same.flatMap(({ type }) => type.split(", ")).filter((type) => type !== "any"));
      const required =
        same.filter((each) => each.required).length === members.filter((each) => each.length > 0).length;
      return { ...described, type: [...types].join(", ") || "any", required };
    });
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
