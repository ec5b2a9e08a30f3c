import { MIN_PASSWORD_LENGTH } from "@/lib/server/access/model/session";
import { type ComponentProps, type ReactNode } from "react";
import { Field, Input } from "../ui";

interface NewPasswordProps extends Pick<ComponentProps<"input">, "value" | "onChange"> {
  label?: string;
  name?: string;
  /** Says what leaving it empty means, and so allows that. */
  ifEmpty?: string;
  error?: string | null;
}

export function NewPasswordField({
  label = "New password",
  name = "password",
  ifEmpty,
  error,
  ...input
}: NewPasswordProps): ReactNode {
  const hint = `At least ${MIN_PASSWORD_LENGTH} characters. ${ifEmpty ?? ""}`;
  return (
    <Field label={label} name={name} hint={hint} error={error}>
      <Input
        type="password"
        autoComplete="new-password"
        minLength={MIN_PASSWORD_LENGTH}
        required={!ifEmpty}
        {...input}
      />
    </Field>
  );
}
