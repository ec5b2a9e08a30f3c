import { MIN_PASSWORD_LENGTH } from "@/lib/server/access/model/session";
import type { ReactNode } from "react";
import { Field, Input } from "../ui";

interface NewPasswordProps {
  label?: string;
  name?: string;
  value: string;
  onChange: (password: string) => void;
  /** Says what leaving it empty means, and so allows that. */
  ifEmpty?: string;
  error?: string | null;
}

export function NewPasswordField({
  label = "New password",
  name = "password",
  value,
  onChange,
  ifEmpty,
  error,
}: NewPasswordProps): ReactNode {
  return (
    <Field
      label={label}
      name={name}
      hint={`At least ${MIN_PASSWORD_LENGTH} characters. ${ifEmpty ?? ""}`}
      error={error}
    >
      <Input
        type="password"
        autoComplete="new-password"
        minLength={MIN_PASSWORD_LENGTH}
        required={!ifEmpty}
        value={value}
        onChange={(event) => onChange(event.target.value)}
      />
    </Field>
  );
}
