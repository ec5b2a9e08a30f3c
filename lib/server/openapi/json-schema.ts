import * as z from "zod";
import { NAMED_SCHEMAS } from "./named-schemas";

export type JsonSchema = z.core.JSONSchema.BaseSchema;
type Schema = z.core.$ZodType;
type Amend = (schema: z.core.$ZodTypes, json: JsonSchema) => void;

const NAMES = new Map<Schema, string>(Object.entries(NAMED_SCHEMAS).map(([name, schema]) => [schema, name]));

function replace(json: JsonSchema, by: JsonSchema): void {
  for (const key of Object.keys(json)) delete json[key];
  Object.assign(json, by);
}

function convert(schema: Schema, io: "input" | "output", amend: Amend): JsonSchema {
  const { $schema: _dialect, ...json } = z.toJSONSchema(schema, {
    io,
    unrepresentable: "any",
    override({ zodSchema, jsonSchema }) {
      // The format says as much as this pattern of 300 characters.
      if (jsonSchema.format === "date-time") delete jsonSchema.pattern;
      amend(zodSchema, jsonSchema);
    },
  });
  return json;
}

/** What a client may send. */
export function inputSchema(schema: Schema): JsonSchema {
  return convert(schema, "input", ({ _zod: { def } }, json) => {
    if (def.type === "union" && def.options.some((option) => option._zod.def.type === "date"))
      replace(json, { type: "string", format: "date-time" });
    // A batch has its length checked first, and its items by the second half of a pipe.
    if (def.type === "pipe" && def.out._zod.def.type === "array") json.items = inputSchema(def.out).items;
  });
}

function outputSchema(schema: Schema, spellOut?: Schema): JsonSchema {
  return convert(schema, "output", (part, json) => {
    const name = part === spellOut ? undefined : NAMES.get(part);
    if (name) replace(json, { $ref: `#/components/schemas/${name}` });
    // A later version may add fields, and a client must not refuse them.
    else if (json.additionalProperties === false) delete json.additionalProperties;
  });
}

export function replySchema(schema: Schema): JsonSchema {
  return outputSchema(schema);
}

export function componentSchemas(): Record<string, JsonSchema> {
  return Object.fromEntries([...NAMES].map(([schema, name]) => [name, outputSchema(schema, schema)]));
}
