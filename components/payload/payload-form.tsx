"use client";

import type { JsonSchema } from "@/lib/model/config/payload-schema";
import { isRecord } from "@/lib/model/is-record";
import { useId, useState, type ReactNode } from "react";
import { parseJson } from "../api/parse-json";
import { Button, Field, jsonProblem, Textarea } from "../ui";
import { useFieldFault } from "../ui/field-faults";
import { PayloadField } from "./payload-field";
import { fieldsOf, strayField, type SchemaField } from "./schema-fields";

interface PayloadFormProps {
  label: string;
  /** What the API calls it. */
  name: string;
  schema: JsonSchema | null | undefined;
  /** JSON text. */
  value: string;
  onChange: (value: string) => void;
  error?: string | null;
  hint?: string;
  /** Lets a required key be empty, where something else may fill it. */
  partial?: boolean;
  /** What a field may be in place of a fixed value, such as "last week". */
  phrasesOf?: (field: JsonSchema) => string[];
}

/** A payload as a form that is made from its schema, or else as JSON. Give it a `key` that changes with the task. */
export function PayloadForm(props: PayloadFormProps): ReactNode {
  const { label, name, schema, value, onChange, error, hint } = props;
  const text = value.trim() || "{}";
  const problem = jsonProblem(text);
  const payload = problem ? undefined : parseJson(text);
  const fields = fieldsOf(schema);
  const [asJson, setAsJson] = useState(!isRecord(payload));

  if (fields && isRecord(payload) && !asJson)
    return <Fields {...props} fields={fields} payload={payload} onJson={() => setAsJson(true)} />;
  return (
    <div className="relative">
      <Field label={label} name={name} hint={hint ?? "JSON"} error={problem ?? error}>
        <Textarea
          value={value}
          onChange={({ target }) => {
            setAsJson(true);
            onChange(target.value);
          }}
        />
      </Field>
      {fields && (
        <Switcher disabled={!isRecord(payload)} onClick={() => setAsJson(false)}>
          Use the form
        </Switcher>
      )}
    </div>
  );
}

function Switcher(props: { disabled?: boolean; onClick: () => void; children: string }): ReactNode {
  return <Button size="sm" variant="ghost" className="absolute -top-1 right-0" {...props} />;
}

interface FieldsProps extends PayloadFormProps {
  fields: SchemaField[];
  payload: Record<string, unknown>;
  onJson: () => void;
}

function Fields(props: FieldsProps): ReactNode {
  const { label, name, fields, payload, onChange, onJson, error, hint, partial, phrasesOf } = props;
  const id = useId();
  const [refused, clear] = useFieldFault(id, label, [name]);
  // A key that is emptied keeps its field.
  const [firstKeys] = useState(Object.keys(payload));
  const strays = firstKeys.filter((key) => !fields.some((field) => field.key === key)).map(strayField);
  const all = [...fields, ...strays];
  const fault = error ?? refused;
  return (
    <div
      id={id}
      tabIndex={-1}
      role="group"
      aria-label={label}
      onChange={clear}
      className="relative flex flex-col gap-1 outline-none"
    >
      <p className="font-medium">{label}</p>
      <div className="@container rounded-md border p-3">
        {all.length === 0 && <p className="text-muted">It takes none.</p>}
        <div className="grid gap-3 @lg:grid-cols-2">
          {all.map((field) => (
            <PayloadField
              key={field.key}
              field={field}
              name={name}
              value={Object.hasOwn(payload, field.key) ? payload[field.key] : undefined}
              onChange={(value) => onChange(JSON.stringify({ ...payload, [field.key]: value }, null, 2))}
              required={field.required && !partial}
              phrases={phrasesOf?.(field.schema) ?? []}
            />
          ))}
        </div>
      </div>
      {(fault ?? hint) && (
        <p className={fault ? "text-xs wrap-anywhere text-bad" : "text-xs text-muted"}>{fault ?? hint}</p>
      )}
      <Switcher onClick={onJson}>Edit as JSON</Switcher>
    </div>
  );
}
