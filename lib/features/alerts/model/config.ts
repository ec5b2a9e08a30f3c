import * as z from "zod";
import { recipientsSchema, smtpSchema } from "../../../destinations/email/model/email";
import type { DestinationSettings } from "../../../destinations/model";
import {
  newSecretSchema,
  secretOrVariable,
  variableSchema,
  type Variable,
} from "../../../destinations/webhook/model/secret";
import { urlSchema } from "../../../destinations/webhook/model/webhook";
import { listParam, oneOf } from "../../../model/api/common";
import { isDotSegment } from "../../../model/api/url";
import { durationMs, nameSchema, strictObject } from "../../../model/validate";
import { FINDING_KINDS, SEVERITIES, type FindingKind } from "../../findings/model/api";
import { GUARD_REMEDIES } from "../../findings/model/runbook";

// A console sends alerts and runs no config, so all of this is published to the database. Secrets must not be,
// so the config names the variable that holds each one, and every process reads its own environment.

export const MAX_CHANNELS = 100;

function mustBeNamed(what: string, example: string): string {
  return `${what} is a secret, so name the environment variable that holds it: { env: "${example}" }`;
}

/** Checked by its type, since a union's error would not say what is wrong. */
function textOrVariable(text: z.ZodType<string, string>): z.ZodType<string | Variable, string | Variable> {
  return z.custom<string | Variable>().transform((value, context) => {
    const parsed = (typeof value === "object" ? variableSchema : text).safeParse(value);
    for (const { message } of parsed.error?.issues ?? []) context.addIssue(message);
    return parsed.data ?? z.NEVER;
  });
}

const isLoopback = (url: string): boolean =>
  /^https?:\/\/(localhost|127(\.\d+){3}|\[::1\])([:/]|$)/i.test(url);

function holdsPassword(smtpUrl: string): boolean {
  if (!URL.canParse(smtpUrl)) return false;
  const { username, password, search } = new URL(smtpUrl);
  return Boolean(username || password) || /auth|pass|key|secret|token|proxy|pfx/i.test(search);
}

const channelShape = {
  /** Identifies the channel, and must be unique. */
  name: nameSchema,
  /** With `critical`, the channel hears of a finding only when it becomes critical. */
  minSeverity: oneOf(SEVERITIES).default("warning"),
  /**
   * The kinds of finding that it takes. The runbook lists them.
   * @takes list of strings
   * @default all
   */
  kinds: listParam(oneOf(FINDING_KINDS), 100)
    .refine((kinds) => kinds.length > 0, "cannot be empty. Leave it out for every kind")
    .optional() as z.ZodOptional<z.ZodType<FindingKind[], readonly FindingKind[]>>,
};
const emailSchema = strictObject({
  ...channelShape,
  /** `email` needs `to`. `webhook` and `slack` need `url`. */
  type: z.literal("email"),
  /**
   * For email: the addresses.
   * @takes string or list of strings
   */
  to: recipientsSchema,
});
const TYPE_HINT = { error: 'expected a channel of type "email", "webhook" or "slack"' };

const declaredChannelSchema = z.discriminatedUnion(
  "type",
  [
    emailSchema,
    strictObject({
      ...channelShape,
      type: z.literal("webhook"),
      /**
       * For a webhook or Slack: where alerts are posted. A Slack URL is a secret, so it must come from a variable.
       * @takes string or `{ env }`
       */
      url: textOrVariable(urlSchema),
      /**
       * For a webhook: the variable that holds the secret which signs its requests.
       * @takes `{ env }`
       */
      secret: textOrVariable(
        z.string().refine(() => false, mustBeNamed("this", "ALERT_SECRET")),
      ).optional() as z.ZodOptional<z.ZodType<string | Variable, Variable>>,
    }),
    strictObject({
      ...channelShape,
      type: z.literal("slack"),
      url: textOrVariable(urlSchema.refine(isLoopback, mustBeNamed("a Slack URL", "SLACK_URL"))),
    }),
  ],
  TYPE_HINT,
);
export type Channel = z.output<typeof declaredChannelSchema>;

/** As an admin adds it. Only its secret may name a variable, or the console could read out the environment. */
export const addedChannelSchema = z
  .discriminatedUnion(
    "type",
    [
      emailSchema,
      strictObject({
        ...channelShape,
        type: z.literal("webhook"),
        /** For a webhook or Slack: where alerts are posted. */
        url: urlSchema,
        /**
         * For a webhook: the secret that signs its requests, or a variable of `deliveries.webhook.allowEnv`.
         * @takes string or `{ env }`
         */
        secret: secretOrVariable(newSecretSchema).optional(),
      }),
      strictObject({ ...channelShape, type: z.literal("slack"), url: urlSchema }),
    ],
    TYPE_HINT,
  )
  .refine(({ name }) => !isDotSegment(name), { path: ["name"], error: "cannot be only dots" });

const guardSchema = strictObject({
  /** Identifies the guard. The audit log and the finding show the actor `guard:<name>`. */
  name: nameSchema,
  /**
   * The kind of finding that it acts on. The runbook lists them.
   * @takes string
   */
  kind: oneOf(FINDING_KINDS),
  /**
   * The name of the rule, task or other thing at fault.
   * @default any
   */
  subject: nameSchema.optional(),
  /** The `id` of a remedy, as `GET /findings` lists it. A finding that does not offer it is left alone. */
  remedy: oneOf(GUARD_REMEDIES),
  /** How long the finding must have been open. */
  after: durationMs(0, "30d").default(0),
  /**
   * How long the guard then leaves the same cause to people. A task's failed deliveries count as one cause, whatever
   * their errors.
   */
  coolDown: durationMs("1s", "30d").prefault("1h"),
});
export type Guard = z.output<typeof guardSchema>;

function namedOnce(items: { name: string }[], context: z.RefinementCtx): void {
  items.forEach(({ name }, index) => {
    if (items.findIndex((item) => item.name === name) < index)
      context.addIssue({ code: "custom", path: [index, "name"], message: `"${name}" is declared twice` });
  });
}

export const alertsSchema = strictObject({
  /** Where alerts go. */
  channels: z.array(declaredChannelSchema).max(MAX_CHANNELS).superRefine(namedOnce).default([]),
  /**
   * The mail server for alerts.
   * @default `deliveries.smtp`
   */
  smtp: strictObject({
    /**
     * An `smtp://` or `smtps://` URL. One with a password must come from a variable.
     * @takes string or `{ env }`
     */
    url: textOrVariable(
      smtpSchema.shape.url.refine(
        (url) => !holdsPassword(url),
        mustBeNamed("a URL with a password", "SMTP_URL"),
      ),
    ),
    from: smtpSchema.shape.from,
  }).optional(),
  /** Requests a URL regularly, so that an outside monitor notices when Signalbox has stopped. */
  heartbeat: strictObject({
    /**
     * The monitor's URL.
     * @takes string or `{ env }`
     */
    url: textOrVariable(urlSchema),
    /** The time between requests. */
    every: durationMs("1s", "1d").prefault("1m"),
  }).optional(),
  /** Remedies that are applied automatically when a finding opens. */
  guards: z.array(guardSchema).max(100).superRefine(namedOnce).default([]),
});
type Alerts = z.output<typeof alertsSchema>;

/** What is published beside the channels. `allowHosts` and `allowEnv` are for those that are added in the console. */
export type AlertSettings = Omit<Alerts, "channels"> & { allowHosts: string[]; allowEnv?: string[] };

export interface Sections {
  alerts: Alerts;
  deliveries: DestinationSettings;
}

export function alertSettingsOf({ alerts, deliveries }: Sections): AlertSettings {
  const shared = deliveries.smtp && !holdsPassword(deliveries.smtp.url) ? deliveries.smtp : undefined;
  return {
    smtp: alerts.smtp ?? (shared && { url: shared.url, from: shared.from }),
    heartbeat: alerts.heartbeat,
    guards: alerts.guards,
    allowHosts: deliveries.webhook.allowHosts,
    allowEnv: deliveries.webhook.allowEnv,
  };
}

export const NO_MAIL_SERVER =
  'Alerts have no mail server. Set alerts.smtp in the config: { url: { env: "SMTP_URL" }, from: "alerts@example.com" }. ' +
  "They use deliveries.smtp only if its URL holds no password.";

function checkAlerts(config: Sections, context: z.RefinementCtx): void {
  const index = config.alerts.channels.findIndex(({ type }) => type === "email");
  if (index >= 0 && !alertSettingsOf(config).smtp)
    context.addIssue({ code: "custom", path: ["alerts", "channels", index], message: NO_MAIL_SERVER });
}

export const alertsConfig = {
  keys: {
    /** Who is told of findings, and which remedies are applied automatically. */
    alerts: alertsSchema.prefault({}),
  },
  check: checkAlerts,
};
