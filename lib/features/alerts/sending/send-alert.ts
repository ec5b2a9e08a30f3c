import { smtpSchema } from "../../../destinations/email/model/email";
import { parseMailboxes } from "../../../destinations/email/model/mailboxes";
import { secretSchema, urlSchema } from "../../../destinations/webhook/model/webhook";
import { sendWebhook } from "../../../destinations/webhook/send-webhook";
import { secretFromVariable } from "../../../destinations/webhook/signing-secret";
import { formatDuration } from "../../../model/duration";
import { SignalboxError } from "../../../model/errors";
import type { Alert } from "../model/api";
import { NO_MAIL_SERVER } from "../model/config";
import type { Setup, StoredChannel } from "../stored-settings";
import { missingFrom, resolve, variablesOf, type Environment } from "../variables";
import { mailOf, slackMessageOf } from "./formats";

/** No send takes longer. */
export const SEND_TIMEOUT_MS = 10_000;

export interface Message {
  /** The same for every try. */
  id: string;
  content: Alert;
  /** The addresses that have the mail. A send adds to it, also one that throws. */
  accepted: string[];
}

export interface Sending {
  settings: Setup;
  env: Environment;
  /** The name that the alert bears. */
  environment: string | null;
  signal?: AbortSignal;
}

async function mail(to: string | string[], message: Message, sending: Sending): Promise<void> {
  const { settings, env, signal } = sending;
  if (!settings.smtp) throw new SignalboxError("invalid", NO_MAIL_SERVER);
  const url = resolve(settings.smtp.url, env, smtpSchema.shape.url);
  // On first use, since nodemailer is a third of all that a node would load at its start.
  const { createMailer, refusalError } = await import("../../../destinations/email/send-mail");
  const mailer = createMailer({ url, from: settings.smtp.from, connections: 1, timeout: SEND_TIMEOUT_MS });
  const deadline = AbortSignal.timeout(SEND_TIMEOUT_MS);
  try {
    const outcome = await mailer.send(
      { id: message.id, to: parseMailboxes(to), except: message.accepted, ...mailOf(message.content) },
      AbortSignal.any(signal ? [signal, deadline] : [deadline]),
    );
    message.accepted.push(...outcome.accepted);
    if (outcome.refused.length > 0) throw refusalError(outcome);
  } catch (error) {
    if (!deadline.aborted) throw error;
    throw new Error(`The mail server did not finish within ${formatDuration(SEND_TIMEOUT_MS)}`, {
      cause: error,
    });
  } finally {
    mailer.close();
  }
}

/** An alert in the outbox may be from a process of another environment, and then has that one's name already. */
function named(alert: Alert, own: string | null): Alert {
  const environment = alert.environment ?? own;
  const title = environment === null ? alert.title : `[${environment}] ${alert.title}`;
  return { ...alert, environment, title };
}

/** For a message to an address that is no channel. */
export function mailNotice(to: string, message: Message, sending: Sending): Promise<void> {
  return mail(to, { ...message, content: named(message.content, sending.environment) }, sending);
}

/** What this process cannot send, for lack of a variable, is left to one that can. */
export function sendableChannels({ settings, env }: Sending): StoredChannel[] {
  return settings.channels.filter(
    (each) => missingFrom(env, variablesOf(each.definition, settings)).length === 0,
  );
}

/** Resolves once the receiver has taken it. */
export async function sendAlert(stored: StoredChannel, unnamed: Message, sending: Sending): Promise<void> {
  const { definition: channel, declared } = stored;
  const message = { ...unnamed, content: named(unnamed.content, sending.environment) };
  if (channel.type === "email") return mail(channel.to, message, sending);
  const { settings, env, signal } = sending;
  const url = resolve(channel.url, env, urlSchema);
  const given = channel.type === "webhook" ? channel.secret : undefined;
  const secret =
    typeof given === "object" && !declared
      ? secretFromVariable(given.env, settings.allowEnv ?? [], env)
      : given
        ? resolve(given, env, secretSchema)
        : null;
  const body = channel.type === "slack" ? slackMessageOf(message.content) : message.content;
  await sendWebhook(
    { url, secret, id: message.id, contentType: "application/json", body: Buffer.from(JSON.stringify(body)) },
    // Whoever writes the config may name any host, as they may in `allowHosts`.
    { allowHosts: declared ? [new URL(url).hostname] : settings.allowHosts, timeout: SEND_TIMEOUT_MS },
    signal,
  );
}
