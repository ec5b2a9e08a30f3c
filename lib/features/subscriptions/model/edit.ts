import * as z from "zod";
import {
  DESTINATION_OPTIONS,
  DESTINATION_TYPES,
  DESTINATIONS,
  destinationSchema,
  isTargetField,
} from "../../../destinations/model";
import { expectedSchema } from "../../../model/api/expected";
import { strictObject } from "../../../model/validate";
import { subscriptionPatchSchema } from "./input";
import type { Subscription } from "./subscriptions";

/** The fields of every type of destination. One that two types check differently is checked once the type is known. */
const fieldShape: Record<string, z.ZodType> = {};
for (const [field, whole] of DESTINATIONS.flatMap((each) => Object.entries<z.ZodType>(each.schema.shape))) {
  // A target that an edit leaves out stays as it is.
  const schema = whole instanceof z.ZodPrefault ? z.optional(whole.unwrap()) : whole;
  if (field !== "type") fieldShape[field] = (fieldShape[field] ?? schema) === schema ? schema : z.unknown();
}
// Null removes an option.
for (const option of DESTINATION_OPTIONS) fieldShape[option] &&= fieldShape[option].nullable();

const destinationFieldsSchema = strictObject({ type: z.enum(DESTINATION_TYPES), ...fieldShape }).partial();
export type DestinationFields = z.output<typeof destinationFieldsSchema>;

/** One that has both its type and where it sends replaces the destination. Any other sets only the fields that it has. */
export function isWholeDestination(given: unknown): boolean {
  const fields = Object(given) as Record<string, unknown>;
  return "type" in fields && Object.keys(fields).some(isTargetField);
}

// A union alone could not say which of the two was meant, and so what is wrong with it.
const destinationEditSchema = z.preprocess(
  (given, context) => {
    const meant = isWholeDestination(given) ? destinationSchema : destinationFieldsSchema;
    for (const { path, message } of meant.safeParse(given).error?.issues ?? [])
      context.addIssue({ code: "custom", path, message });
    return given;
  },
  z.union([destinationFieldsSchema, ...destinationSchema.options]),
);

/** What `expected` may hold. No reply shows a secret, so `destination.secret` takes the value of `secretChangedAt`. */
export const EDITED_FIELDS = [
  ...subscriptionPatchSchema.omit({ destination: true }).keyof().options,
  ...Object.keys(destinationFieldsSchema.shape).map((key) => `destination.${key}` as const),
];
export type EditedField = (typeof EDITED_FIELDS)[number];

/** PATCH /subscriptions/:id */
export const subscriptionEditSchema = strictObject({
  ...subscriptionPatchSchema.shape,
  /** Where the report goes. */
  destination: destinationEditSchema.optional(),
  /** The values that you read. If a field that you set has changed since, the reply is 409. */
  expected: expectedSchema(EDITED_FIELDS),
});
export type SubscriptionEdit = z.output<typeof subscriptionEditSchema>;

/** A field of a subscription as `expected` has it. One that is absent is null. */
export function editedValue(of: Subscription | SubscriptionEdit, field: EditedField): unknown {
  const path = field === "destination.secret" ? ["secretChangedAt"] : field.split(".");
  return path.reduce<unknown>((value, key) => Object(value)[key], of) ?? null;
}
