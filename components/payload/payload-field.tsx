"use client";

import { messageOf } from "@/lib/model/errors";
import { isRecord } from "@/lib/model/is-record";
import { sentences } from "@/lib/model/text/effects";
import { useState, type ReactNode } from "react";
import { Checkbox, Field, Select, sentenceCase } from "../ui";
import { FieldControl } from "./field-control";
import { choiceText, fromText, toText } from "./field-text";
import { type SchemaField } from "./schema-fields";

interface PayloadFieldProps {
  field: SchemaField;
  /** What the API calls the whole payload. */
  name: string;
  value: unknown;
  onChange: (value: unknown) => void;
  required: boolean;
  /** What it may be in place of a fixed value, such as "last week". */
  phrases: string[];
}

const FIXED = "fixed";
const FIXED_LABELS: Record<string, string> = { period: "Fixed days", time: "A fixed time" };

function hintFor({ kind, list, required, description, schema }: SchemaField): string {
  const usual = isRecord(schema.default) ? (schema.default.$relative ?? schema.default) : schema.default;
  return sentences(
    description?.replace(/\.$/, ""),
    list && kind !== "choice" && "One to a line",
    kind === "json" && "JSON",
    usual === undefined ? !required && "Optional" : `Left empty, it is ${choiceText(usual)}`,
  );
}

/** One key of a payload. What cannot be read stays in its control, and keeps the form from being sent. */
export function PayloadField({
  field: declared,
  name,
  value,
  onChange,
  required,
  phrases,
}: PayloadFieldProps): ReactNode {
  const relative =
    phrases.length > 0 && isRecord(value) && typeof value.$relative === "string" ? value : undefined;
  const [first] = useState(relative ? undefined : value);
  const field: SchemaField =
    toText(declared, first) === undefined ? { ...declared, kind: "json", list: false } : declared;
  const [text, setText] = useState(toText(field, first) ?? "");
  const [fault, setFault] = useState<string>();
  const [fixed, setFixed] = useState(first !== undefined);

  function type(typed: string): void {
    setText(typed);
    try {
      onChange(fromText(field, typed));
      setFault(undefined);
    } catch (error) {
      setFault(messageOf(error));
    }
  }

  function choose(phrase: string): void {
    setFixed(phrase === FIXED);
    if (phrase === FIXED) return type(text);
    setFault(undefined);
    onChange(phrase ? { ...relative, $relative: phrase } : undefined);
  }

  const control = { field, text, onText: type, required, fault };
  const phrase = relative ? String(relative.$relative) : "";
  return (
    <Field label={field.label} name={`${name}.${field.key}`} hint={hintFor(field)} error={fault}>
      {phrases.length === 0 ? (
        <FieldControl {...control} />
      ) : (
        <>
          <Select
            required={required}
            value={fixed ? FIXED : phrase}
            onChange={({ target }) => choose(target.value)}
            options={[...new Set([...phrases, phrase])].flatMap((each) =>
              each ? { value: each, label: sentenceCase(each) } : [],
            )}
          >
            <option value="">{field.required ? "Choose" : "Not set"}</option>
            <option value={FIXED}>{FIXED_LABELS[declared.kind] ?? "A fixed day"}</option>
          </Select>
          {fixed && <FieldControl {...control} name={`${field.label}, fixed`} />}
          {phrase.includes("week") && (
            <Checkbox
              label="Weeks start on Sunday"
              checked={relative?.weekStarts === "sunday"}
              onChange={({ target }) =>
                onChange({ $relative: phrase, weekStarts: target.checked ? "sunday" : undefined })
              }
            />
          )}
        </>
      )}
    </Field>
  );
}
