import type { JsonSchema } from "@/lib/model/config/payload-schema";
import { isRecord } from "@/lib/model/is-record";

/** `json` is for whatever has no plainer control. */
export type FieldKind =
  "text" | "number" | "integer" | "boolean" | "date" | "time" | "period" | "choice" | "json";

/** One key of a payload, as a form shows it. */
export interface SchemaField {
  key: string;
  label: string;
  kind: FieldKind;
  /** It holds a list of that kind, typed one to a line. */
  list: boolean;
  required: boolean;
  /** Of a `choice`. */
  choices: unknown[];
  description?: string;
  schema: JsonSchema;
}

const MOST_FIELDS = 60;

/** `customerId` and `customer_id` are "Customer id". */
export function labelOfKey(key: string): string {
  const words = key
    .replace(/([a-z\d])([A-Z])/g, "$1 $2")
    .replace(/[_-]+/g, " ")
    .trim()
    .toLowerCase();
  return words ? words.charAt(0).toUpperCase() + words.slice(1) : JSON.stringify(key);
}

/** The branches of a schema, less the one for null. */
function branchesOf(node: JsonSchema): JsonSchema[] {
  const types = Array.isArray(node.type) ? node.type.map((type: unknown) => ({ ...node, type })) : [node];
  const all = Array.isArray(node.anyOf) ? node.anyOf.filter(isRecord).flatMap(branchesOf) : types;
  return all.filter(({ type }) => type !== "null");
}

function isPeriod({ properties }: JsonSchema): boolean {
  const days = isRecord(properties) ? Object.entries(properties) : [];
  const names = days.flatMap(([name, day]) => (isRecord(day) && day.format === "date" ? name : []));
  return days.length === 2 && names.includes("start") && names.includes("end");
}

function shapeOf(node: JsonSchema): Pick<SchemaField, "kind" | "list" | "choices"> {
  const branches = branchesOf(node);
  const plain = (kind: FieldKind, choices: unknown[] = []): ReturnType<typeof shapeOf> => ({
    kind,
    list: false,
    choices,
  });
  const options = branches.map((each) => ("const" in each ? [each.const] : each.enum));
  if (branches.length > 0 && options.every(Array.isArray)) return plain("choice", options.flat());
  const [only] = branches;
  if (!only || branches.length > 1) return plain("json");
  const { type, format, items } = only;
  if (type === "string") return plain(format === "date" ? "date" : format === "date-time" ? "time" : "text");
  if (type === "number" || type === "integer" || type === "boolean") return plain(type);
  if (isPeriod(only)) return plain("period");
  const item = type === "array" && isRecord(items) ? shapeOf(items) : undefined;
  const isListed = item && !item.list && ["text", "number", "integer", "choice"].includes(item.kind);
  return isListed ? { ...item, list: true } : plain("json");
}

/** For a key that the schema lacks, so that nothing in a payload is out of sight. */
export function strayField(key: string): SchemaField {
  const description = "The task does not ask for this. Empty the field to leave it out";
  return {
    key,
    label: labelOfKey(key),
    kind: "json",
    list: false,
    required: false,
    choices: [],
    description,
    schema: {},
  };
}

/** Undefined unless the schema is that of an object with known keys. */
export function fieldsOf(schema: JsonSchema | null | undefined): SchemaField[] | undefined {
  if (schema?.type !== "object" || !isRecord(schema.properties)) return undefined;
  const required: unknown[] = Array.isArray(schema.required) ? schema.required : [];
  const fields = Object.entries(schema.properties).map(([key, given]): SchemaField => {
    const node = isRecord(given) ? given : {};
    return {
      key,
      label: typeof node.title === "string" ? node.title : labelOfKey(key),
      ...shapeOf(node),
      required: required.includes(key),
      description: typeof node.description === "string" ? node.description : undefined,
      schema: node,
    };
  });
  // The catalogue is jsonb, so only `required` still has the order in which the keys were declared.
  const place = ({ key }: SchemaField): number =>
    required.includes(key) ? required.indexOf(key) : required.length;
  return fields.length > MOST_FIELDS ? undefined : fields.sort((a, b) => place(a) - place(b));
}
