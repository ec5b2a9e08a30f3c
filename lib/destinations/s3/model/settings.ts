import * as z from "zod";
import { didYouMean } from "../../../model/text/suggest";
import { durationMs, strictObject } from "../../../model/validate";
import { lineSchema } from "../../model/declaration";

export const bucketSchema = z
  .string({ error: "expected the name of a bucket" })
  .regex(
    /^[a-z\d][\w.-]{1,61}[a-z\d]$/i,
    'expected the name of a bucket, such as "reports", with no "s3://" or "/"',
  );

/** Servers and proxies tidy these out of a URL, which would lead to another key or another bucket. */
export const pathSchema = lineSchema
  .min(1, "cannot be empty")
  .max(1000)
  .refine((path) => !/(^|\/)\.{0,2}\/|(^|\/)\.{1,2}$|\\/.test(path), {
    error: 'cannot start with "/", or hold "//", a backslash, or a part that is "." or ".."',
  });

// No message repeats a value, which may be a secret.
const keySchema = z
  .string({ error: "expected a key" })
  .regex(/^[\x21-\x7e]+$/, "expected a key, with no spaces");

export const settingsSchema = strictObject({
  /** The URL of any S3 server. Requests go to `endpoint/bucket/key`. */
  endpoint: z
    .string({ error: "expected a URL" })
    .refine(
      (url) => /^https?:\/\/[^/?#@\s]+\/?$/i.test(url) && URL.canParse(url),
      'expected a URL with no path or login, such as "https://s3.eu-west-1.amazonaws.com"',
    ),
  /** The region that requests are signed for. */
  region: z
    .string()
    .regex(/^[\w-]+$/, 'expected a region, such as "eu-west-1"')
    .default("us-east-1"),
  /** The id of a fixed key. No instance role or profile is looked up. */
  accessKeyId: keySchema,
  /** The key's secret. */
  secretAccessKey: keySchema,
  /** The token of a temporary key. */
  sessionToken: keySchema.optional(),
  /**
   * The buckets that subscriptions may write to. A key can often write to more, such as backups or a stranger's open
   * bucket.
   */
  buckets: z
    .array(bucketSchema, {
      error: 'expected the buckets that subscriptions may write to, such as ["reports"]',
    })
    .min(1, "name at least one bucket"),
  /** How long to wait for each request. */
  timeout: durationMs("100ms", "2m").prefault("1m"),
});
export type S3Settings = z.output<typeof settingsSchema>;

export function bucketFault(bucket: string, buckets: readonly string[]): string | undefined {
  if (buckets.includes(bucket)) return undefined;
  return `the bucket "${bucket}" is not in deliveries.s3.buckets of the deployed config.${didYouMean(bucket, [...buckets])}`;
}
