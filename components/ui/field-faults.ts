import { inLabels, type LabelledField } from "@/lib/model/text/field-labels";
import { useEffect, useState } from "react";

interface ShownField extends LabelledField {
  id: string;
  setFault: (fault: string | undefined) => void;
}

// A dialog is modal, so the fields on the screen are those of one form.
const shown = new Map<string, ShownField>();

/** Makes a field known to `markFields`. Gives what the last refusal said of it, and a way to clear that. */
export function useFieldFault(
  id: string,
  label: string,
  names: readonly string[],
): [fault: string | undefined, clear: () => void] {
  const [fault, setFault] = useState<string>();
  const key = names.join(" ");
  useEffect(() => {
    shown.set(id, { id, label, names: key.split(" "), setFault });
    return () => void shown.delete(id);
  }, [id, label, key]);
  return [fault, () => setFault(undefined)];
}

export function unmarkFields(): void {
  for (const field of shown.values()) field.setFault(undefined);
}

/** Marks each field that a refusal names, moves to the first, and returns the refusal in their labels. */
export function markFields(refusal: string): string {
  const { message, faults } = inLabels(refusal, [...shown.values()]);
  for (const [field, fault] of faults) field.setFault(fault);
  const [first] = faults.keys();
  if (first) document.getElementById(first.id)?.focus();
  return message;
}
