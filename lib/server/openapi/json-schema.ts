import * as z from "zod";

export type JsonSchema = z.core.JSONSchema.BaseSchema;
type Schema = z.core.$ZodType;
type Amend = (schema: z.core.$ZodTypes, json: JsonSchema) => void;

/** The parts of replies that a generated client should have a type for. Any other is written out where it is used. */
export type NamedSchemas = Record<string, z.ZodType>;

declare module "../../runtime/feature" {
  interface FeatureParts {
    namedSchemas: NamedSchemas;
  }
}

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

/** What a client is sent. With `whole`, a schema that has a name is written out, and only its parts are referred to. */
export function replySchema(schema: Schema, named: NamedSchemas, whole = false): JsonSchema {
  const entries = Object.entries(named).filter(([, each]) => !whole || each !== schema);
  return convert(schema, "output", (part, json) => {
    const name = entries.find(([, each]) => each === (part as Schema))?.[0];
    if (name) replace(json, { $ref: `#/components/schemas/${name}` });
    // A later version may add fields, and a client must not refuse them.
    else if (json.additionalProperties === false) delete json.additionalProperties;
  });
}
