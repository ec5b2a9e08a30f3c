import * as z from "zod";
import { isHostOnly } from "../../../model/masking/mask-url";
import { durationMs, strictObject } from "../../../model/validate";
import { defineDestination, lineSchema, targetSchema } from "../../model/declaration";
import { secretOrVariable, variableNameSchema } from "./secret";

const URL_HINT = 'expected a URL that starts with "https://" or "http://"';

export const urlSchema = lineSchema.max(2000).superRefine((text, context) => {
  const url = /^https?:\/\/\S+$/i.test(text) && URL.canParse(text) ? new URL(text) : undefined;
  if (!url) context.addIssue(URL_HINT);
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

const settingsSchema = strictObject({
  /** Host names, addresses or CIDR ranges that may be reached although they are not public. */
  allowHosts: z
    .array(
      z
        .string()
        .regex(
          /^([\w.-]+|\[[\da-f:.]+\]|[\da-f]*:[\da-f]*:[\da-f:.]*)(\/\d{1,3})?$/i,
          'expected a host name, an address or a range such as "10.0.0.0/8", with no scheme or port',
        ),
    )
    .default([]),
  /** The environment variables that a subscription, or a channel added in the console, may take its secret from. */
  allowEnv: z.array(variableNameSchema).default([]),
  /** How long to wait for the receiver. */
  timeout: durationMs("100ms", "4m").prefault("30s"),
});

const type = z.literal("webhook");

export const webhook = defineDestination({
  schema: strictObject({
    type,
    /** For a webhook: the report is the body of a POST to this URL. */
    url: targetSchema(urlSchema),
    /**
     * For a webhook: signs its requests. `"whsec_…"` is stored as plain text, and no reply shows it. `{ env }` is
     * read by each node from its environment. An update that leaves it out keeps it, and null removes it.
     * @takes string or `{ env }`
     */
    secret: secretOrVariable(secretSchema).nullish(),
  }),
  shown: z.object({ type, url: z.string() }),
  target: {
    name: "url",
    whenEmpty: URL_HINT,
    label: "URL",
    placeholder: "https://example.com/reports",
    hint: "The report is the body of a POST.",
  },
  options: {},
  icon: "webhook",
  reaches: ({ url }) =>
    URL.canParse(url) ? [{ field: "url", kind: "host", name: new URL(url).hostname }] : [],
  // The host, with any port.
  limitKey: "://([^/?#]+)",
  config: {
    /** What webhook destinations may reach. */
    webhook: settingsSchema.prefault({}),
  },
  sender: () => import(/* webpackIgnore: true */ "../sender"),
});
