"use client";

import {
  declarationOf,
  DESTINATION_TYPES,
  DESTINATIONS,
  optionsOf,
  type DestinationOption,
} from "@/lib/destinations/model";
import type { FormField } from "@/lib/destinations/model/declaration";
import { useState, type ReactNode } from "react";
import { Checkbox, Field, Input, Select, sentenceCase, Textarea, type Form } from "../ui";
import type { Faults, Values } from "./subscription-form";

const TARGET_NAMES = DESTINATIONS.map(({ target }) => `destination.${target.name}`);
export const TYPE_OPTIONS = DESTINATION_TYPES.map((value) => ({ value, label: sentenceCase(value) }));

type DestinationFieldsProps = Form<Values> & { faults: Faults; hasSecret?: boolean };

/** The fields that the chosen destination declares. */
export function DestinationFields(props: DestinationFieldsProps): ReactNode {
  const { form, change, bind, faults } = props;
  const declaration = declarationOf(form.type);
  const options: Partial<Record<DestinationOption, FormField>> = declaration.options;
  const [targets, setTargets] = useState<Partial<Record<Values["type"], string>>>({});

  /** Each type keeps its own target. */
  function retype(type = form.type): void {
    setTargets({ ...targets, [form.type]: form.to });
    change({ type, to: targets[type] ?? "" });
  }

  function textField(key: DestinationOption | "to", name: string[], className?: string): ReactNode {
    const field = key === "to" ? declaration.target : options[key];
    if (!field) return null;
    const { label, placeholder, multiline } = field;
    const hint =
      key === "to" && form.forEach
        ? `${field.hint} Leave it empty if the list has a column “to”.`
        : field.hint;
    // Only addresses and paths are set in the type of code.
    const prose = key === "body" && { className: "font-sans! text-sm!", spellCheck: true };
    const control = { ...bind(key), placeholder, ...prose };
    const rows = Math.min(
      form[key].split("\n").length + Math.ceil((form[key].length + 1) / 70),
      key === "body" ? 12 : 6,
    );
    return (
      <Field key={key} label={label} name={name} hint={hint} error={faults[key]} className={className}>
        {multiline ? <Textarea rows={rows} {...control} /> : <Input {...control} />}
      </Field>
    );
  }

  return (
    <div className="grid gap-3 md:grid-cols-4">
      <Field label="Send by" name="destination.type">
        <Select
          options={TYPE_OPTIONS}
          value={form.type}
          onChange={({ target }) => retype(DESTINATION_TYPES[target.selectedIndex])}
        />
      </Field>
      {textField("to", TARGET_NAMES, "md:col-span-3")}
      <div className="grid gap-3 empty:hidden md:col-span-3 md:col-start-2 md:grid-cols-3">
        {optionsOf(declaration).map((option) =>
          textField(option, [`destination.${option}`], options[option]?.short ? undefined : "md:col-span-3"),
        )}
        {"secret" in declaration.schema.shape && <SecretFields {...props} />}
      </div>
    </div>
  );
}

function SecretFields({ form, change, faults, hasSecret }: DestinationFieldsProps): ReactNode {
  const hint = hasSecret
    ? "It has one, which is never shown. Leave this empty to keep it."
    : "Without one, requests are not signed.";
  return (
    <div className="flex flex-col gap-1 md:col-span-3">
      <div className="grid gap-3 md:grid-cols-2">
        <Field label="Signing secret" name="destination.secret" hint={hint} error={faults.secret}>
          <Input
            type="password"
            autoComplete="new-password"
            placeholder="whsec_…"
            disabled={form.removeSecret}
            value={form.secret}
            onChange={(event) => change({ secret: event.target.value, secretEnv: "" })}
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
            onChange={(event) => change({ secretEnv: event.target.value, secret: "" })}
          />
        </Field>
      </div>
      {hasSecret && (
        <Checkbox
          label="Remove the secret"
          checked={form.removeSecret}
          onChange={(event) => change({ removeSecret: event.target.checked })}
        />
      )}
    </div>
  );
}
