"use client";

import {
  declarationOf,
  DESTINATION_TYPES,
  DESTINATIONS,
  optionsOf,
  type DestinationOption,
} from "@/lib/destinations/model";
import type { FormField } from "@/lib/destinations/model/declaration";
import type { ChangeEvent, ReactNode } from "react";
import { Checkbox, Field, Input, Select, sentenceCase, Textarea } from "../ui";
import type { Faults, Form } from "./subscription-form";

const TARGET_NAMES = DESTINATIONS.map(({ target }) => `destination.${target.name}`);

interface DestinationFieldsProps {
  form: Form;
  faults: Faults;
  hasSecret: boolean;
  onChange: (changes: Partial<Form>) => void;
}

export function DestinationFields({ form, faults, hasSecret, onChange }: DestinationFieldsProps): ReactNode {
  const declaration = declarationOf(form.type);
  const options: Partial<Record<DestinationOption, FormField>> = declaration.options;
  const signed = "secret" in declaration.schema.shape;

  function textField(key: DestinationOption | "to", name: string[], className?: string): ReactNode {
    const field = key === "to" ? declaration.target : options[key];
    if (!field) return null;
    const value = form[key];
    const bound = {
      value,
      placeholder: field.placeholder,
      onChange: (event: ChangeEvent<{ value: string }>) => onChange({ [key]: event.target.value }),
    };
    const rows = Math.min(value.split("\n").length + Math.ceil((value.length + 1) / 70), 6);
    return (
      <Field
        key={key}
        label={field.label}
        name={name}
        hint={field.hint}
        error={faults[key]}
        className={className}
      >
        {field.multiline ? <Textarea rows={rows} {...bound} /> : <Input {...bound} />}
      </Field>
    );
  }

  return (
    <div className="grid gap-3 md:grid-cols-4">
      <Field label="Send by" name="destination.type">
        <Select
          value={form.type}
          onChange={(event) => onChange({ type: event.target.value as Form["type"] })}
        >
          {DESTINATION_TYPES.map((type) => (
            <option key={type} value={type}>
              {sentenceCase(type)}
            </option>
          ))}
        </Select>
      </Field>
      {textField("to", TARGET_NAMES, "md:col-span-3")}
      <div className="flex flex-col gap-1 empty:hidden md:col-span-3 md:col-start-2">
        {optionsOf(declaration).map((option) => textField(option, [`destination.${option}`]))}
        {signed && (
          <div className="grid gap-3 md:grid-cols-2">
            <Field
              label="Signing secret"
              name="destination.secret"
              hint={
                hasSecret
                  ? "It has one, which is never shown. Leave this empty to keep it."
                  : "Without one, requests are not signed."
              }
              error={faults.secret}
            >
              <Input
                type="password"
                autoComplete="new-password"
                placeholder="whsec_…"
                disabled={form.removeSecret}
                value={form.secret}
                onChange={(event) => onChange({ secret: event.target.value, secretEnv: "" })}
              />
            </Field>
            <Field
              label="Or its environment variable"
              name="destination.secret.env"
              hint="One of deliveries.webhook.allowEnv. The database then holds no secret."
              error={faults.secretEnv}
            >
              <Input
                disabled={form.removeSecret}
                value={form.secretEnv}
                onChange={(event) => onChange({ secretEnv: event.target.value, secret: "" })}
              />
            </Field>
          </div>
        )}
        {signed && hasSecret && (
          <Checkbox
            label="Remove the secret"
            checked={form.removeSecret}
            onChange={(event) => onChange({ removeSecret: event.target.checked })}
          />
        )}
      </div>
    </div>
  );
}
