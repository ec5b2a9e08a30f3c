import * as z from "zod";
import { durationMs, strictObject, textSchema, wholeNumber } from "../../../model/validate";
import { defineDestination, lineSchema, targetSchema, type Reach } from "../../model/declaration";
import { isAddress, parseMailboxes, type Mailbox } from "./mailboxes";
import { shown, type EmailDestination } from "./shown";
import { isAddressTemplate, parseTemplates } from "./templates";

const MAX_RECIPIENTS = 500;
const NOBODY = "name at least one address";

const addressListSchema = textSchema
  .max(50_000)
  .refine((text) => !/(?![\t\r\n])\p{Cc}/u.test(text), "cannot hold a control character");

type AddressList = string | string[];

function listSchema(
  parse: (list: AddressList) => Mailbox[],
  isValid: (address: string) => boolean,
  mayBeEmpty: boolean,
): z.ZodType<AddressList, AddressList> {
  return z
    .custom<AddressList>((to) => [to].flat().every((list) => typeof list === "string"), {
      error: "expected an email address, or a list of them",
      abort: true,
    })
    .superRefine((to, context) => {
      const unreadable = addressListSchema.safeParse([to].flat().join(",")).error?.issues[0];
      if (unreadable) return context.addIssue(unreadable.message);
      const mailboxes = parse(to);
      const wrong = mailboxes.find(({ address }) => !isValid(address));
      const lines = /[\r\n]/.test(String(to)) ? ". A line break starts a new recipient" : "";
      if (wrong) context.addIssue(`"${wrong.address.slice(0, 100)}" is not an email address${lines}`);
      else if (mailboxes.length === 0 && !mayBeEmpty) context.addIssue(NOBODY);
      else if (mailboxes.length > MAX_RECIPIENTS) {
        context.addIssue(`has more than the limit of ${MAX_RECIPIENTS} addresses`);
      }
    })
    .meta({ type: ["string", "array"], items: { type: "string" } });
}

export const recipientsSchema = listSchema(parseMailboxes, isAddress, false);
const templatesSchema = listSchema(parseTemplates, isAddressTemplate, true).optional();

/** One bare address. */
export const addressSchema = lineSchema
  .trim()
  .refine(isAddress, { error: ({ input }) => `"${String(input).slice(0, 100)}" is not one email address` });

export const smtpSchema = strictObject({
  // The message must not repeat the value, which may hold a password.
  /** An `smtp://` or `smtps://` URL, with any login. */
  url: z
    .string()
    .refine(
      (url) => /^smtps?:\/\/./.test(url) && URL.canParse(url),
      'expected a URL that starts with "smtp://" or "smtps://"',
    ),
  /** The sender's address. */
  from: textSchema.refine((from) => {
    const [sender, ...others] = parseMailboxes(from);
    return sender && isAddress(sender.address) && others.length === 0 && !/\p{Cc}/u.test(from);
  }, "expected one email address"),
  /** How many connections each worker may open. Mail servers turn away a client that opens many. */
  connections: wholeNumber(1, 100).default(8),
  /** How long to wait for the server. */
  timeout: durationMs("100ms", "4m").prefault("1m"),
});

const type = z.literal("email");

function reaches({ to, cc, bcc }: EmailDestination): Reach[] {
  const known = (list: AddressList | undefined): Mailbox[] =>
    parseTemplates(list).filter(({ address }) => /@[^{}]+$/.test(address));
  return Object.entries({ to: parseMailboxes(to), cc: known(cc), bcc: known(bcc) }).flatMap(([field, list]) =>
    list.map(({ address }): Reach => ({ field, kind: "address", name: address })),
  );
}

export const email = defineDestination({
  schema: strictObject({
    /** The kind of destination. */
    type,
    /**
     * For email: the recipients.
     * @takes string or list of strings
     */
    to: targetSchema(recipientsSchema),
    /**
     * For email. It may hold `{name}`, `{filename}`, `{id}`, `{date}`, `{time}` and a row's `{column}`.
     * @default the subscription's name
     */
    subject: lineSchema.max(500).optional(),
    /**
     * For email: addresses to copy, or a row's `{column}`.
     * @takes string or list of strings
     */
    cc: templatesSchema,
    /**
     * For email: the same, hidden from the other recipients.
     * @takes string or list of strings
     */
    bcc: templatesSchema,
    /**
     * For email: where replies go.
     * @takes string or list of strings
     * @default the sender
     */
    replyTo: templatesSchema,
    /** For email: plain text, with the same placeholders as `subject`. */
    body: textSchema.max(20_000).optional(),
  }),
  shown,
  target: {
    name: "to",
    whenEmpty: NOBODY,
    label: "To",
    placeholder: "sales@example.com, finance@example.com",
    hint: "One to a line, between commas, or as pasted from Outlook.",
    multiline: true,
  },
  options: {
    cc: { label: "Cc", hint: "It may be a row's {column}.", short: true },
    bcc: { label: "Bcc", hint: "No recipient sees these.", short: true },
    replyTo: { label: "Reply to", hint: "Left empty, it is the sender.", short: true },
    subject: {
      label: "Subject",
      hint: "It may hold {name}, {date} and a row's {column}. Left empty, it is the name.",
    },
    body: { label: "Body", hint: "Plain text, with the same placeholders.", multiline: true },
  },
  reaches,
  icon: "mail",
  config: {
    /** The mail server. Email destinations need it. */
    smtp: smtpSchema.optional(),
  },
  sender: () => import(/* webpackIgnore: true */ "../sender"),
});
