import { useState } from "react";

type TextField<Values> = { [Name in keyof Values]: string extends Values[Name] ? Name : never }[keyof Values];

export interface Form<Values> {
  /** What was entered, and the latest `filled` for all else. */
  form: Values;
  entered: Partial<Values>;
  change: (values: Partial<Values>) => void;
  /** The props that tie an Input, a Select or a Textarea to a field. */
  bind: (name: TextField<Values>) => {
    value: string;
    onChange: (event: { target: { value: string } }) => void;
  };
}

export function useForm<Values extends object>(
  filled: Values,
  onChange?: (values: Partial<Values>) => void,
): Form<Values> {
  const [entered, setEntered] = useState<Partial<Values>>({});
  const form = { ...filled, ...entered };
  function change(values: Partial<Values>): void {
    setEntered((earlier) => ({ ...earlier, ...values }));
    onChange?.(values);
  }
  const bind: Form<Values>["bind"] = (name) => ({
    value: String(form[name]),
    onChange: (event) => change({ ...entered, [name]: event.target.value }),
  });
  return { form, entered, change, bind };
}
