import { isRecord } from "@/lib/model/is-record";
import { readDecimal, readWholeNumber } from "@/lib/model/text/typed-input";
import { parseJson } from "../api/parse-json";
import { jsonProblem } from "../ui/json/json-problem";
import { fromLocalInput, toLocalInput } from "../ui/table/time-filter";
import { type SchemaField } from "./schema-fields";

// Between a payload's value and what its control holds. An empty control leaves the key out.

const DAY = /^\d{4}-\d\d-\d\d$/;
const isDay = (value: unknown): value is string => typeof value === "string" && DAY.test(value);

export const choiceText = (choice: unknown): string =>
  typeof choice === "string" ? choice : JSON.stringify(choice);

function itemText({ kind, choices }: SchemaField, value: unknown): string | undefined {
  switch (kind) {
    case "text":
      return typeof value === "string" && /^[^\r\n]+$/.test(value) ? value : undefined;
    case "number":
    case "integer":
      return typeof value === "number" ? String(value) : undefined;
    case "boolean":
      return typeof value === "boolean" ? String(value) : undefined;
    case "date":
      return isDay(value) ? value : undefined;
    case "time":
      return (typeof value === "string" && toLocalInput(value)) || undefined;
    case "period":
      return isRecord(value) && isDay(value.start) && isDay(value.end)
        ? `${value.start}/${value.end}`
        : undefined;
    case "choice":
      return (choices.includes(value) && choiceText(value)) || undefined;
    case "json":
      return JSON.stringify(value);
  }
}

/** Undefined if its control cannot show the value, as a number's cannot show one that is redacted. */
export function toText(field: SchemaField, value: unknown): string | undefined {
  if (value === undefined) return "";
  if (!field.list) return itemText(field, value);
  const lines =
    Array.isArray(value) && value.length > 0 ? value.map((item) => itemText(field, item)) : [undefined];
  return lines.includes(undefined) ? undefined : lines.join("\n");
}

function readItem({ kind, choices }: SchemaField, text: string): unknown {
  switch (kind) {
    case "text":
    case "date":
      return text;
    case "number":
      return readDecimal(text);
    case "integer":
      return readWholeNumber(text);
    case "boolean":
      return text === "true";
    case "time":
      return fromLocalInput(text);
    case "period": {
      const [start = "", end = ""] = text.split("/");
      if (!start || !end) throw new Error("needs both its first and its last day");
      if (end < start) throw new Error("ends before it starts");
      return { start, end };
    }
    case "choice":
      return choices.find((choice) => choiceText(choice) === text);
    case "json": {
      const problem = jsonProblem(text);
      if (problem) throw new Error(problem);
      return parseJson(text);
    }
  }
}

/** It throws if the text is no value of the field's kind. */
export function fromText(field: SchemaField, text: string): unknown {
  if (text.trim() === "" || (field.kind === "period" && text === "/")) return undefined;
  if (!field.list) return readItem(field, text);
  return text.split("\n").flatMap((line) => (line.trim() ? [readItem(field, line.trim())] : []));
}
