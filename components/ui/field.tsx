"use client";

import { nameOfLabel } from "@/lib/model/text/field-labels";
import clsx from "clsx";
import { Switch as Radix } from "radix-ui";
import {
  createContext,
  useContext,
  useId,
  type AriaAttributes,
  type ComponentProps,
  type ReactNode,
} from "react";
import { useFieldFault } from "./field-faults";

const FieldContext = createContext<AriaAttributes & { id?: string }>({});

interface FieldProps {
  label: string;
  /** What the API calls it, so that a refusal is shown here and under this label. "Run at" is `runAt` unless given. */
  name?: string | readonly string[];
  hint?: ReactNode;
  error?: string | null;
  className?: string;
  /** One Input, Select or Textarea, which is tied to the label and the hint. */
  children: ReactNode;
}

export function Field({
  label,
  name = nameOfLabel(label),
  hint,
  error: ownError,
  className,
  children,
}: FieldProps): ReactNode {
  const id = useId();
  const [refused, clear] = useFieldFault(id, label, [name].flat());
  const error = ownError || refused;
  const note = error || hint;
  return (
    <div className={clsx("flex min-w-0 flex-col gap-1", className)} onChange={clear}>
      <label htmlFor={id} className="font-medium">
        {label}
      </label>
      <FieldContext
        value={{ id, "aria-describedby": note ? `${id}-note` : undefined, "aria-invalid": Boolean(error) }}
      >
        {children}
      </FieldContext>
      {note && (
        <div id={`${id}-note`} className={clsx("text-xs wrap-anywhere", error ? "text-bad" : "text-muted")}>
          {note}
        </div>
      )}
    </div>
  );
}

/** Radios under one label, which stands for their field in a refusal as a `Field`'s does. */
export function RadioGroup({ label, children }: { label: string; children: ReactNode }): ReactNode {
  useFieldFault(useId(), label, [nameOfLabel(label)]);
  return (
    <fieldset className="flex min-w-0 flex-col gap-1.5">
      <legend className="mb-1 font-medium">{label}</legend>
      {children}
    </fieldset>
  );
}

// Phones zoom in on a focused field whose text is under 16 px.
const CONTROL =
  "min-w-0 rounded-md border border-edge bg-surface px-2 text-ink disabled:opacity-50 aria-invalid:border-bad pointer-coarse:text-base";

export function Input({ className, ...props }: ComponentProps<"input">): ReactNode {
  return (
    <input
      autoComplete="off"
      spellCheck={false}
      {...useContext(FieldContext)}
      className={clsx(CONTROL, "h-8", className)}
      {...props}
    />
  );
}

/** Read it with `readWholeNumber` or `readDecimal`. A browser's own number field drops the comma of "1,5" unseen. */
export function NumberInput({ className, ...props }: Omit<ComponentProps<"input">, "type">): ReactNode {
  return <Input inputMode="decimal" className={clsx("tabular-nums", className)} {...props} />;
}

export interface Option<Value extends string = string> {
  value: Value;
  label: ReactNode;
}

/** A string is its own label. */
export type Options = readonly (string | Option)[];

export const asOption = (option: string | Option): Option =>
  typeof option === "string" ? { value: option, label: option } : option;

/** `options` come after any children. */
export function Select({
  className,
  options = [],
  children,
  ...props
}: ComponentProps<"select"> & { options?: Options }): ReactNode {
  return (
    <select
      {...useContext(FieldContext)}
      className={clsx(CONTROL, "select-arrow h-8 truncate pr-7", className)}
      {...props}
    >
      {children}
      {options.map(asOption).map(({ value, label }) => (
        <option key={value} value={value}>
          {label}
        </option>
      ))}
    </select>
  );
}

export function Textarea({ className, ...props }: ComponentProps<"textarea">): ReactNode {
  return (
    <textarea
      rows={5}
      spellCheck={false}
      {...useContext(FieldContext)}
      className={clsx(CONTROL, "py-1.5 font-mono text-xs", className)}
      {...props}
    />
  );
}

interface ChoiceProps extends ComponentProps<"input"> {
  label: ReactNode;
  hint?: ReactNode;
}

function Choice({ label, hint, ...props }: ChoiceProps): ReactNode {
  return (
    <label className="flex min-h-6 cursor-pointer items-start gap-2">
      <input className="mt-0.5 size-4 shrink-0 accent-busy" {...props} />
      <span className="min-w-0 wrap-anywhere">
        {label}
        {hint && <span className="block text-xs text-muted">{hint}</span>}
      </span>
    </label>
  );
}

export function Checkbox(props: ChoiceProps): ReactNode {
  return <Choice type="checkbox" {...props} />;
}

export function Radio(props: ChoiceProps): ReactNode {
  return <Choice type="radio" {...props} />;
}

/** Give it an `aria-label`. */
export function Switch(props: ComponentProps<typeof Radix.Root>): ReactNode {
  return (
    <Radix.Root
      className="group inline-flex h-6 shrink-0 items-center rounded-full align-middle disabled:opacity-50"
      {...props}
    >
      <span className="flex h-4.5 w-8 items-center rounded-full bg-muted transition-colors group-data-[state=checked]:bg-ok">
        <Radix.Thumb className="size-3.5 translate-x-0.5 rounded-full bg-surface transition-transform data-[state=checked]:translate-x-4" />
      </span>
    </Radix.Root>
  );
}
