import * as z from "zod";
import { expectedSchema } from "../../../model/api/expected";
import { destinationSchema } from "../../../model/destination";
import { subscriptionPatchSchema } from "../../../model/subscription";
import { strictObject } from "../../../model/validate";
import type { Subscription } from "./subscriptions";

/** The field that says where each type of destination sends. */
export const TARGET_FIELDS = { email: "to", webhook: "url", file: "path" } as const;

const [webhook, email, file] = destinationSchema.options;

const destinationFieldsSchema = strictObject({
  type: z.enum(["email", "webhook", "file"]),
  to: email.shape.to,
  /** Null removes it. */
  subject: email.shape.subject.nullable(),
  url: webhook.shape.url,
  secret: webhook.shape.secret,
  path: file.shape.path,
}).partial();
export type DestinationFields = z.output<typeof destinationFieldsSchema>;

/** One that has both its type and where it sends replaces the destination. Any other sets only the fields that it has. */
export function isWholeDestination(given: unknown): boolean {
  const fields = Object(given) as Record<string, unknown>;
  return "type" in fields && Object.values(TARGET_FIELDS).some((field) => field in fields);
}

// A union alone could not say which of the two was meant, and so what is wrong with it.
const destinationEditSchema = z.preprocess(
  (given, context) => {
    const meant = isWholeDestination(given) ? destinationSchema : destinationFieldsSchema;
    for (const { path, message } of meant.safeParse(given).error?.issues ?? [])
      context.addIssue({ code: "custom", path, message });
    return given;
  },
  z.union([...destinationSchema.options, destinationFieldsSchema]),
);

/** What `expected` may hold. No reply shows a secret, so `destination.secret` takes the value of `secretChangedAt`. */
export const EDITED_FIELDS = [
  ...([
    "name",
    "cron",
    "timezone",
    "task",
    "params",
    "catchUp",
    "skipOverlap",
    "spread",
    "deadline",
    "paused",
  ] as const),
  ...(["type", "to", "subject", "url", "secret", "path"] as const).map(
    (key) => `destination.${key}` as const,
  ),
];
export type EditedField = (typeof EDITED_FIELDS)[number];

/** PATCH /subscriptions/:id */
export const subscriptionEditSchema = strictObject({
  ...subscriptionPatchSchema.shape,
  destination: destinationEditSchema.optional(),
  expected: expectedSchema(EDITED_FIELDS),
});
export type SubscriptionEdit = z.output<typeof subscriptionEditSchema>;

/** A field of a subscription as `expected` has it. One that is absent is null. */
export function editedValue(subscription: Subscription, field: EditedField): unknown {
  if (field === "destination.secret") return subscription.secretChangedAt;
  const [key = "", part] = field.split(".");
  const value = subscription[key as keyof Subscription];
  return (part ? (Object(value) as Record<string, unknown>)[part] : value) ?? null;
}
