import * as z from "zod";
import { durationMs, strictObject, textSchema, wholeNumber } from "../../../model/validate";
import { defineDestination, lineSchema } from "../../model/declaration";
import { isAddress, parseMailboxes } from "./mailboxes";

const MAX_RECIPIENTS = 500;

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

export const smtpSchema = strictObject({
  // The message must not repeat the value, which may hold a password.
  url: z
    .string()
    .refine(
      (url) => /^smtps?:\/\/./.test(url) && URL.canParse(url),
      'expected a URL that starts with "smtp://" or "smtps://"',
    ),
  from: textSchema.refine((from) => {
    const [sender, ...others] = parseMailboxes(from);
    return sender && isAddress(sender.address) && others.length === 0 && !/\p{Cc}/u.test(from);
  }, "expected one email address"),
  /** Per worker. Mail servers turn away a client that opens many. */
  connections: wholeNumber(1, 100).default(8),
  timeout: durationMs("100ms", "4m").prefault("1m"),
});

const type = z.literal("email");

export const email = defineDestination({
  schema: strictObject({ type, to: recipientsSchema, subject: lineSchema.max(500).optional() }),
  shown: z.object({ type, to: z.union([z.string(), z.array(z.string())]), subject: z.string().optional() }),
  target: {
    name: "to",
    label: "To",
    placeholder: "sales@example.com, finance@example.com",
    hint: "One to a line, between commas, or as pasted from Outlook.",
    multiline: true,
  },
  options: {
    subject: { label: "Subject", hint: "It may hold {name} and {date}. Left empty, it is the name." },
  },
  icon: "mail",
  config: { smtp: smtpSchema.optional() },
  sender: () => import(/* webpackIgnore: true */ "../sender"),
});
