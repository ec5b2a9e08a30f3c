import * as z from "zod";
import { addressSchema } from "../../../destinations/email/model/email";
import { instantSchema, strictObject, wholeNumber } from "../../../model/validate";
import { MOST_ROWS } from "./for-each";
import { subscriptionPatchSchema } from "./input";

/** POST /subscriptions/test and /subscriptions/:id/test. A subscription's keys are laid over what is saved. */
export const testRequestSchema = strictObject({
  ...subscriptionPatchSchema.shape,
  /**
   * The one address that gets the test.
   * @default that of your last test, or your user name if that is an address
   */
  to: addressSchema.optional(),
  /**
   * Which row of a data-driven subscription to use, from 1.
   * @default the first good one
   */
  row: wholeNumber(1, MOST_ROWS).optional(),
  /**
   * The due time for relative params and placeholders.
   * @default now
   */
  dueAt: instantSchema.optional(),
});
export type TestRequest = z.output<typeof testRequestSchema>;

export const testOutcomeSchema = z.object({
  to: z.string(),
  /** The mail server has taken it. Otherwise `cause` and `error` are those that a delivery would have. */
  sent: z.boolean(),
  cause: z.string().nullable(),
  error: z.string().nullable(),
  row: z.number().nullable(),
  /** Null if no report was made. */
  filename: z.string().nullable(),
});
export type TestOutcome = z.infer<typeof testOutcomeSchema>;

export const testAddressSchema = z.object({ to: z.string().nullable() });

export function tellTest({ to, sent, error, row }: TestOutcome): string {
  const which = row === null ? "" : ` of row ${row}`;
  return sent ? `Sent a test${which} to ${to}.` : `No test${which} was sent. ${error}`;
}
