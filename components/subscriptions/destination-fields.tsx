"use client";

import type { ChangeEvent, ReactNode } from "react";
import { DESTINATION_TYPES } from "@/lib/model/destination";
import { Checkbox, Field, Input, Select, Textarea } from "../ui/field";
import { sentenceCase } from "../ui/format";
import type { Faults, Form } from "./subscription-form";

const TARGETS = {
  email: {
    label: "To",
    placeholder: "sales@example.com, finance@example.com",
    hint: "One to a line, between commas, or as pasted from Outlook.",
  },
  webhook: {
    label: "URL",
    placeholder: "https://example.com/reports",
    hint: "The report is the body of a POST.",
  },
  file: {
    label: "Path",
    placeholder: "sales/{date}-{filename}",
    hint: "Under the config's file root. It may hold {name}, {date}, {time} and {filename}.",
  },
};

interface DestinationFieldsProps {
  form: Form;
  faults: Faults;
  hasSecret: boolean;
  onChange: (changes: Partial<Form>) => void;
}

export function DestinationFields({ form, faults, hasSecret, onChange }: DestinationFieldsProps): ReactNode {
  const { label, placeholder, hint } = TARGETS[form.type];
  const target = {
    value: form.to,
    placeholder,
    onChange: (event: ChangeEvent<HTMLInputElement | HTMLTextAreaElement>) =>
      onChange({ to: event.target.value }),
  };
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
      <Field
        label={label}
        name={["destination.to", "destination.url", "destination.path"]}
        hint={hint}
        error={faults.to}
        className="md:col-span-3"
      >
        {form.type === "email" ? (
          <Textarea
            rows={Math.min(form.to.split("\n").length + Math.ceil((form.to.length + 1) / 70), 6)}
            {...target}
          />
        ) : (
          <Input {...target} />
        )}
      </Field>
      <div className="flex flex-col gap-1 empty:hidden md:col-span-3 md:col-start-2">
        {form.type === "email" && (
          <Field
            label="Subject"
            name="destination.subject"
            hint="It may hold {name} and {date}. Left empty, it is the name."
            error={faults.subject}
          >
            <Input value={form.subject} onChange={(event) => onChange({ subject: event.target.value })} />
          </Field>
        )}
        {form.type === "webhook" && (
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
        {form.type === "webhook" && hasSecret && (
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
