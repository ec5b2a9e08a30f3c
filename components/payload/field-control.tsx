"use client";

import type { ReactNode } from "react";
import { Checkbox, Input, NumberInput, Select, Textarea } from "../ui";
import { choiceText } from "./field-text";
import type { SchemaField } from "./schema-fields";

interface ControlProps {
  field: SchemaField;
  text: string;
  onText: (text: string) => void;
  required: boolean;
  /** It keeps the form from being sent. */
  fault: string | undefined;
  /** For one that stands beside another control, which has the label. */
  name?: string;
}

const BOOLEANS = [
  { value: "true", label: "Yes" },
  { value: "false", label: "No" },
];

/** The control for a field's kind. */
export function FieldControl({ field, text, onText, required, fault, name }: ControlProps): ReactNode {
  const { kind, list, choices, label } = field;
  const checked = {
    required,
    ref: (control: HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement | null): void =>
      control?.setCustomValidity(fault ?? ""),
  };
  const props = {
    ...checked,
    ...(name && { id: undefined, "aria-label": name }),
    value: text,
    onChange: ({ target }: { target: { value: string } }): void => onText(target.value),
  };

  if (kind === "period") {
    const [start = "", end = ""] = text.split("/");
    const day = { ...checked, id: undefined, type: "date", className: "flex-1" };
    return (
      <div className="flex items-center gap-2">
        <Input
          {...day}
          aria-label={`${label}, first day`}
          value={start}
          onChange={({ target }) => onText(`${target.value}/${end}`)}
        />
        to
        <Input
          {...day}
          aria-label={`${label}, last day`}
          value={end}
          onChange={({ target }) => onText(`${start}/${target.value}`)}
        />
      </div>
    );
  }
  if (kind === "choice" && list) {
    const [all, chosen] = [choices.map(choiceText), text.split("\n")];
    const toggle = (choice: string): void =>
      onText(all.filter((each) => chosen.includes(each) !== (each === choice)).join("\n"));
    return (
      <div role="group" aria-label={label} className="flex flex-wrap gap-x-4">
        {all.map((choice) => (
          <Checkbox
            key={choice}
            label={choice}
            checked={chosen.includes(choice)}
            onChange={() => toggle(choice)}
          />
        ))}
      </div>
    );
  }
  if (kind === "choice" || kind === "boolean") {
    return (
      <Select {...props} options={kind === "boolean" ? BOOLEANS : choices.map(choiceText)}>
        <option value="">{field.required ? "Choose" : "Not set"}</option>
      </Select>
    );
  }
  if (list || kind === "json") return <Textarea rows={Math.min(6, text.split("\n").length + 1)} {...props} />;
  if (kind === "number" || kind === "integer") return <NumberInput inputMode="text" {...props} />;
  return <Input type={kind === "time" ? "datetime-local" : kind} {...props} />;
}
