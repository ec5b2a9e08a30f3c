import type { TaskView } from "@/lib/features/queues/model/tasks";

const FORMATS: Record<string, string> = {
  date: "2030-01-31",
  "date-time": "2030-01-31T08:30:00Z",
  email: "ada@example.com",
  uri: "https://example.com",
  uuid: "00000000-0000-4000-8000-000000000000",
};

const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null;
const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);

/** A value of the right shape for a JSON Schema, with only the keys that it requires. */
function sampleOf(schema: unknown): unknown {
  if (!isObject(schema)) return null;
  const { type, format, properties, minimum, exclusiveMinimum } = schema;
  if ("const" in schema) return schema.const;
  if (schema.enum) return listOf(schema.enum)[0];
  if (schema.anyOf) return sampleOf(listOf(schema.anyOf)[0]);
  switch ([type].flat()[0]) {
    case "string":
      return FORMATS[String(format)] ?? "text";
    case "number":
    case "integer":
      return Math.max(1, Number(minimum ?? 1), Number(exclusiveMinimum ?? 0) + 1);
    case "boolean":
      return true;
    case "array":
      return schema.minItems ? [sampleOf(schema.items)] : [];
    case "object": {
      const keys = listOf(schema.required).map(String);
      return Object.fromEntries(keys.map((key) => [key, sampleOf(isObject(properties) && properties[key])]));
    }
    default:
      return null;
  }
}

const inSql = (text: string): string => `'${text.replaceAll("'", "''")}'`;
const inShell = (text: string): string =>
  /^[\w.:/-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;

export interface Example {
  title: string;
  /** What the copy button calls it. */
  what: string;
  code: string;
}

/** Each way to enqueue a job of this task. `jobsUrl` is the whole address of `POST /jobs`. */
export function examplesFor(
  { name, payloadSchema }: Pick<TaskView, "name" | "payloadSchema">,
  jobsUrl: string,
): Example[] {
  const payload = sampleOf(payloadSchema) ?? {};
  const json = JSON.stringify(payload);
  const library = [
    'import { createClient } from "signalbox"; // or "signalbox-client"',
    "const box = createClient();",
    `await box.enqueue(${JSON.stringify(name)}, ${json});`,
    "await box.close();",
  ];
  const curl = [
    `curl ${inShell(jobsUrl)}`,
    '  -H "Authorization: Bearer $SIGNALBOX_TOKEN"',
    '  -H "Content-Type: application/json"',
    `  -d ${inShell(JSON.stringify({ task: name, payload }))}`,
  ];
  const command = `npx signalbox enqueue ${name.startsWith("-") ? "-- " : ""}${inShell(name)} ${inShell(json)}`;
  return [
    { title: "From your application", what: "code", code: library.join("\n") },
    { title: "Over HTTP, with a token from Settings", what: "request", code: curl.join(" \\\n") },
    { title: "In SQL", what: "statement", code: `select signalbox.enqueue(${inSql(name)}, ${inSql(json)});` },
    { title: "On the command line", what: "command", code: command },
  ];
}
