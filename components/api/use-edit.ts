import { useState } from "react";
import { useForm, type Form } from "../ui/use-form";
import { ApiError } from "./client";
import { DOUBLE_CLICK_MS } from "./use-action";

export interface Expectation<Stored> {
  /** What the operator saw of each field that is being changed. */
  expected: Partial<Stored>;
  /** Notes what they see now, of the fields that are not noted yet. */
  expect: (seen: Partial<Stored>) => void;
  /** Sends the edit. After a conflict has told them the new values, a second try replaces those. */
  save: <Reply>(send: (expected: Partial<Stored>) => Promise<Reply>) => Promise<Reply>;
}

/** Holds an edit to what its author saw, through the `expected` of a PATCH. */
export function useExpectation<Stored extends object>(seen: Partial<Stored> = {}): Expectation<Stored> {
  const [expected, setExpected] = useState(seen);
  return {
    expected,
    expect: (more) => setExpected((earlier) => ({ ...more, ...earlier })),
    async save(send) {
      const doubleClickOver = new Promise((resolve) => setTimeout(resolve, DOUBLE_CLICK_MS));
      try {
        return await send(expected);
      } catch (error) {
        if (!(error instanceof ApiError) || !error.details.current) throw error;
        // The second click of a double click must not confirm what nobody has read.
        await doubleClickOver;
        setExpected((earlier) => ({ ...earlier, ...(error.details.current as Partial<Stored>) }));
        const message = `${error.message}. Nothing was saved. Confirm again to replace that.`;
        throw new ApiError(error.code, message, error.details);
      }
    },
  };
}

export interface Edit<Stored, Values> extends Form<Values>, Omit<Expectation<Stored>, "expect"> {
  /** The only fields to send. */
  touched: (keyof Stored)[];
}

/**
 * A form over values that others may change while it is open. `filled` is the form as `stored` would fill it. Its keys
 * are those of `stored`, or for a value in several parts, `rateLimit.max` and the like.
 */
export function useEdit<Stored extends object, Values extends object>(
  stored: Stored | undefined,
  filled: Values,
): Edit<Stored, Values> {
  const { expected, expect, save } = useExpectation<Stored>();
  const fieldsOf = (part: Partial<Values>): (keyof Stored)[] => [
    ...new Set(Object.keys(part).map((key) => key.split(".")[0] as keyof Stored)),
  ];
  const form = useForm(filled, (part) =>
    expect(Object.fromEntries(fieldsOf(part).map((field) => [field, stored?.[field]])) as Partial<Stored>),
  );
  return { ...form, touched: fieldsOf(form.entered), expected, save };
}
