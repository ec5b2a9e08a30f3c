import * as z from "zod";
import { isAddress, parseMailboxes } from "./mailboxes";
import { isHostOnly } from "./masking/mask-url";
import { strictObject, textSchema } from "./validate";
import { secretOrVariable } from "./webhook-secret";

export { isAddress, parseMailboxes, type Mailbox } from "./mailboxes";

export const DESTINATION_TYPES = ["email", "webhook", "file"] as const;

const MAX_RECIPIENTS = 500;
const lineSchema = textSchema.regex(/^[^\p{Cc}\u2028\u2029]*$/u, {
  error: "cannot hold a line break or a control character",
  abort: true,
});

const addressListSchema = textSchema
  .max(50_000)
  .refine((text) => !/(?![\t\r\n])\p{Cc}/u.test(text), "cannot hold a control character");
export const recipientsSchema = z
  .custom<string | string[]>((to) => [to].flat().every((list) => typeof list === "string"), {
    error: "expected an email address, or a list of them",
    abort: true,
  })
  .superRefine((to, context) => {
    const unreadable = addressListSchema.safeParse([to].flat().join(",")).error?.issues[0];
    if (unreadable) return context.addIssue(unreadable.message);
    const mailboxes = parseMailboxes(to);
    const wrong = mailboxes.find(({ address }) => !isAddress(address));
    const lines = /[\r\n]/.test(String(to)) ? ". A line break starts a new recipient" : "";
    if (wrong) context.addIssue(`"${wrong.address.slice(0, 100)}" is not an email address${lines}`);
    else if (mailboxes.length === 0) context.addIssue("name at least one address");
    else if (mailboxes.length > MAX_RECIPIENTS) {
      context.addIssue(`has more than the limit of ${MAX_RECIPIENTS} addresses`);
    }
  })
  .meta({ type: ["string", "array"], items: { type: "string" } });

export const urlSchema = lineSchema.max(2000).superRefine((text, context) => {
  const url = /^https?:\/\/\S+$/i.test(text) && URL.canParse(text) ? new URL(text) : undefined;
  if (!url) context.addIssue('expected a URL that starts with "https://" or "http://"');
  else if (url.username || url.password) {
    context.addIssue("cannot hold a user name or password, since the URL is shown. Use `secret`");
  } else if (isHostOnly(text)) {
    context.addIssue(`${text} is a URL as viewers see it, without its path. Enter the whole URL`);
  }
});

/** Any secret that can sign. One that is being stored for the first time must pass `secretFault` too. */
export const secretSchema = lineSchema
  .min(1, "cannot be empty")
  .max(500)
  .refine(
    (secret) => !secret.startsWith("whsec_") || /^whsec_[\w+/-]{2,}={0,2}$/.test(secret),
    'expected base64 after "whsec_"',
  );

const pathSchema = lineSchema
  .min(1, "cannot be empty")
  .max(1000)
  .refine(
    (path) => !/^([/\\]|[a-z]:[/\\])/i.test(path) && !path.split(/[/\\]/).includes(".."),
    'must stay inside `deliveries.file.root`: no leading "/" and no ".."',
  );

/** An absent `secret` keeps the stored one, since no reply shows it. Null removes it. */
export const destinationSchema = z.discriminatedUnion(
  "type",
  [
    strictObject({
      type: z.literal("webhook"),
      url: urlSchema,
      secret: secretOrVariable(secretSchema).nullish(),
    }),
    strictObject({ type: z.literal("email"), to: recipientsSchema, subject: lineSchema.max(500).optional() }),
    strictObject({ type: z.literal("file"), path: pathSchema }),
  ],
  { error: 'expected a destination of type "email", "webhook" or "file"' },
);
export type DestinationInput = z.output<typeof destinationSchema>;

/** A destination as it is stored and shown: without its secret. */
export type Destination =
  | Exclude<DestinationInput, { type: "webhook" }>
  | Omit<Extract<DestinationInput, { type: "webhook" }>, "secret">;

/** The URL, the addresses or the path. */
export function destinationTarget(destination: Destination): string {
  if (destination.type === "webhook") return destination.url;
  return destination.type === "file" ? destination.path : [destination.to].flat().join(", ");
}
