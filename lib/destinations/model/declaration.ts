import * as z from "zod";
import type { JobContext } from "../../model/jobs/task";
import { textSchema } from "../../model/validate";

export const lineSchema = textSchema.regex(/^[^\p{Cc}\u2028\u2029]*$/u, {
  error: "cannot hold a line break or a control character",
  abort: true,
});

/** A destination's target, which is empty where the rows of a `forEach` give it. `targetFault` refuses that elsewhere. */
export function targetSchema<Value extends string | string[]>(
  schema: z.ZodType<Value, Value>,
): z.ZodPrefault<z.ZodType<Value | "", Value | "">> {
  const orEmpty: z.ZodType<Value | "", Value | ""> = z.union([schema, z.literal("")], {
    error: ({ errors }) => errors[0]?.[0]?.message,
  });
  return orEmpty.prefault("");
}

/** A recipient that the mail server would not take. */
export const refusalSchema = z.object({
  address: z.string(),
  /** The SMTP reply code. From 500 it is permanent. */
  code: z.number(),
  message: z.string(),
});
export type Refusal = z.infer<typeof refusalSchema>;

/** A body that is read a piece at a time. Each loop over it starts at its first byte, and may throw at any piece. */
export interface StreamedBody extends AsyncIterable<Buffer> {
  length: number;
}

/** A sender must ask for a piece only when it has passed on the last, and must not complete a message that lacks one. */
export type Body = Buffer | StreamedBody;

/** The domains that an admin has limited recipients to. */
export interface RecipientLimit {
  /** In lower case and ASCII. One that starts with `*.` stands for all below it. */
  domains: string[];
  /** Whether a webhook's host must be one of them too, or else be in `deliveries.webhook.allowHosts`. */
  webhooks: boolean;
}

/** A rendered report, and what a sender may need to know of its delivery. */
export interface OutgoingReport {
  id: string;
  subscriptionId: string;
  /** The subscription is an analyst's. */
  ofAnalyst: boolean;
  /** The subscription's name and zone. */
  name: string;
  timezone: string;
  dueAt: Date;
  /** The same for every try, so that a receiver can drop a repeat. */
  messageId: string;
  filename: string;
  contentType: string;
  body: Body;
  /** The report is an HTML table that is small enough for the body of a mail. */
  inline: boolean;
  /** Of a data-driven subscription: the columns of its row. */
  row?: Record<string, string | null> | null;
  limit: RecipientLimit | null;
  /** Set for a test, which is marked as one and goes to this address alone. */
  testTo?: string;
  /** At most one of these two is set, and only if the destination has a `secret`. */
  secret: string | null;
  secretEnv: string | null;
  /** What earlier tries were told of each recipient. */
  accepted: string[] | null;
  refused: Refusal[] | null;
}

/** What one send did, where a destination has several recipients. */
export interface Recipients {
  accepted: string[];
  refused: Refusal[];
  /** Set if any still lacks the report. */
  error?: Error;
}

export interface Sender<Destination> {
  /** Where a report goes, for the record, if that is not the target as it was written. */
  sentTo?(destination: Destination, outgoing: OutgoingReport): string;
  /** Resolves once the destination has the report. A `deliveryError` that it throws says whether to retry. */
  send(destination: Destination, outgoing: OutgoingReport, ctx: JobContext): Promise<Recipients | void>;
}

export interface FormField {
  label: string;
  hint: string;
  placeholder?: string;
  multiline?: boolean;
  /** An option that takes a third of a line, and not the whole. */
  short?: boolean;
}

/** Someone outside whom a destination sends to, and the field that names them. */
export interface Reach {
  field: string;
  kind: "address" | "host" | "bucket";
  name: string;
}

/** One type of destination. The API's schemas, the console's form and the CSV columns are made from these. */
export interface Declaration<
  Schema extends z.ZodObject,
  Shown extends z.ZodObject,
  Config extends z.ZodRawShape,
  Option extends string,
> {
  /** What may be given: a literal `type`, the target, the options and perhaps a `secret`, which is stored apart. */
  schema: Schema;
  /** What a reply holds. It has no secret and no checks, since a viewer sees any URL by its host alone. */
  shown: Shown;
  /** The field that says where it sends. Lists show it, searches match it, and its CSV column is `to`. */
  target: FormField & { name: keyof z.output<Shown> & string; whenEmpty: string };
  /** Its other fields, each a text or a list of them. Each has a CSV column of its name. */
  options: Record<Option, FormField>;
  icon: "mail" | "webhook" | "file";
  /**
   * A PostgreSQL regular expression, whose group takes the limit key from the target. `deliveries.concurrency` and
   * findings go by that key. Without one, the key is the type.
   */
  limitKey?: string;
  /** Whom it sends to, as far as is known before a send. The limit on recipients is checked against these. */
  reaches?(destination: z.output<Shown>): Reach[];
  /** Its keys under `deliveries` in the config. */
  config: Config;
  /** `webpackIgnore` in this import keeps the sender out of the console's pages, and Turbopack heeds it too. */
  sender(): Promise<{
    createSender(settings: z.output<z.ZodObject<Config>>, configFolder: string): Sender<z.output<Shown>>;
  }>;
}

export function defineDestination<
  Schema extends z.ZodObject,
  Shown extends z.ZodObject,
  Config extends z.ZodRawShape,
  Option extends string = never,
>(declaration: Declaration<Schema, Shown, Config, Option>): Declaration<Schema, Shown, Config, Option> {
  return declaration;
}
