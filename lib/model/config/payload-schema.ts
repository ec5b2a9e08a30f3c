import type { StandardJSONSchemaV1, StandardSchemaV1 } from "@standard-schema/spec";
import * as z from "zod";

export type JsonSchema = Record<string, unknown>;

/** Set on the schema of a report that also takes a number as its digits, and so takes one of any length. */
export const NUMBERS_AS_TEXT = "x-numbers-as-text";

const TARGET = "draft-2020-12";
const SUBSCHEMAS = [
  "items",
  "prefixItems",
  "additionalProperties",
  "propertyNames",
  "contains",
  "allOf",
  "anyOf",
  "oneOf",
];
const NAMED_SUBSCHEMAS = ["properties", "patternProperties", "$defs", "definitions"];
const TEXT_LIMITS = ["minLength", "maxLength", "pattern", "format", "allOf"];
/** zod checks these by code, which takes more than the pattern that it gives for them. */
const LOOSER_THAN_PATTERN = ["ipv6", "cidrv6", "includes"];

/** Calls `visit` with a schema and with each one inside it, the innermost first. */
export function walkSchema(schema: unknown, visit: (node: JsonSchema) => void): void {
  if (typeof schema !== "object" || schema === null) return;
  const node = schema as JsonSchema;
  const inner = [
    ...SUBSCHEMAS.flatMap((keyword) => node[keyword]),
    ...NAMED_SUBSCHEMAS.flatMap((keyword) => Object.values(node[keyword] ?? {})),
  ];
  for (const each of inner) walkSchema(each, visit);
  visit(node);
}

function drop(node: JsonSchema, keywords: readonly string[]): void {
  for (const keyword of keywords) delete node[keyword];
}

function acceptAnything(node: JsonSchema): void {
  for (const keyword of Object.keys(node))
    if (!["title", "description"].includes(keyword)) delete node[keyword];
}

function isOpen(node: JsonSchema): boolean {
  if (Array.isArray(node.anyOf)) return node.anyOf.some(isOpen);
  return !["type", "enum", "const", "oneOf", "allOf"].some((keyword) => keyword in node);
}

function keepRequired(node: JsonSchema, keeps: (key: string, field: JsonSchema) => boolean): void {
  const fields = node.properties as Record<string, JsonSchema> | undefined;
  if (fields && Array.isArray(node.required))
    node.required = (node.required as string[]).filter((key) => keeps(key, fields[key] ?? {}));
}

/** zod describes the value that it checks, which is not the input where it first coerces, rewrites or replaces that. */
function widenZod({ zodSchema, jsonSchema }: { zodSchema: z.core.$ZodTypes; jsonSchema: JsonSchema }): void {
  const { def } = zodSchema._zod;
  const checks = [def, ...(def.checks ?? []).map((check) => check._zod.def)] as {
    check?: string;
    format?: string;
    pattern?: RegExp;
  }[];
  const rewrites = checks.some(({ check, format }) => check === "overwrite" || format === "url");
  const preprocesses = def.type === "pipe" && def.in._zod.def.type === "transform";

  if (("coerce" in def && def.coerce) || ["catch", "success"].includes(def.type) || preprocesses) {
    acceptAnything(jsonSchema);
  } else if (def.type === "string") {
    if (rewrites) drop(jsonSchema, TEXT_LIMITS);
    // A JSON Schema's pattern has no flags.
    if (checks.some(({ pattern, format = "" }) => pattern?.flags || LOOSER_THAN_PATTERN.includes(format)))
      drop(jsonSchema, ["pattern", "allOf"]);
  } else if (rewrites || (def.type === "record" && "mode" in def && def.mode === "loose")) {
    acceptAnything(jsonSchema);
  } else if (def.type === "object") {
    keepRequired(jsonSchema, (key, field) => {
      const { optin, def: inner } = (def.shape[key] as z.core.$ZodType)._zod;
      return optin === undefined && (!isOpen(field) || ["number", "date"].includes(inner.type));
    });
  }
}

/** Other libraries do not say whether they trim a text first, nor whether a default is also a fallback. */
function widenOther(node: JsonSchema): void {
  if (node.type === "string") drop(node, TEXT_LIMITS);
  if ("default" in node) acceptAnything(node);
  keepRequired(node, (_key, field) => !isOpen(field));
}

function convert(schema: StandardSchemaV1): JsonSchema | undefined {
  const { jsonSchema } = schema["~standard"] as Partial<StandardJSONSchemaV1.Props>;
  if (!("_zod" in schema)) return jsonSchema?.input({ target: TARGET });
  const libraryOptions = { unrepresentable: "any", override: widenZod } as const;
  // zod/mini has no converter on its schemas.
  return (
    jsonSchema?.input({ target: TARGET, libraryOptions }) ??
    z.toJSONSchema(schema as z.core.$ZodType, { ...libraryOptions, target: TARGET, io: "input" })
  );
}

/**
 * A task's payload schema as JSON Schema, if its library can give one. It accepts all that the task does, and may
 * accept more. Defaults are left out, since one may come from the environment and be a secret.
 */
export function toPayloadSchema(schema: StandardSchemaV1 | undefined): JsonSchema | undefined {
  try {
    const text = schema && JSON.stringify(convert(schema));
    // The catalogue is jsonb, which takes neither a NUL nor half of a surrogate pair.
    if (!text || /(?<!\\)(\\\\)*\\u(0000|d[89a-f])/.test(text)) return undefined;
    const published = JSON.parse(text) as JsonSchema;
    if (!("_zod" in schema)) walkSchema(published, widenOther);
    walkSchema(published, (node) => {
      drop(node, ["default", "examples"]);
      // Once widened, two branches may both fit.
      if (node.oneOf && !node.anyOf) node.anyOf = node.oneOf;
      delete node.oneOf;
    });
    return published;
  } catch {
    return undefined;
  }
}
