import { resolve } from "node:path";
import { deliveryError, REDIRECT } from "../../destinations/delivery-error";
import { createMailer, refusalError, type Mailer, type MailOutcome } from "../../destinations/send-mail";
import { sendWebhook } from "../../destinations/send-webhook";
import { secretFromVariable } from "../../destinations/signing-secret";
import { writeFileUnder } from "../../destinations/write-file";
import type { Refusal } from "../../model/delivery-states";
import { destinationTarget, parseMailboxes, type Destination } from "../../model/destination";
import { isPermanentError } from "../../model/errors";
import type { JobContext } from "../../model/task";
import { giveWay, obstacleOf, type Obstacle } from "./check-delivery";
import type { DeliverySettings } from "./model/config";
import { fillPlaceholders, wallClock, type Placeholders } from "./placeholders";
import { recordSend, type Sent, type Unsent } from "./record-send";
import { subscriptionDeleted } from "./render-delivery";
import { attachmentHeader, safeFilename, type Report } from "./report";
import { faultToThrow, noteCrashes, retryForMs } from "./retry-window";
import { isSuperseded, unlessSuperseded } from "./written-files";

interface Parcel extends Report, Unsent {
  name: string;
  dueAt: Date;
  messageId: string;
  sentAt: Date | null;
  refused: Refusal[] | null;
  error: string | null;
  timezone: string;
  destination: Destination | null;
  secret: string | null;
  secretEnv: string | null;
  obstacle: Obstacle | null;
}

export type SendDelivery = (deliveryId: string, ctx: JobContext) => Promise<unknown>;

async function readParcel(deliveryId: string, { sql, job }: JobContext): Promise<Parcel | undefined> {
  const [parcel] = await sql<Parcel[]>`
    select d.id, d.name, d.due_at as "dueAt", d.message_id as "messageId", d.sent_at as "sentAt", d.accepted,
           d.refused, d.cause, d.error, d.in_turn as "inTurn", s.timezone, s.destination, s.secret,
           s.secret_env as "secretEnv", r.filename, r.content_type as "contentType", r.body,
           ${obstacleOf(sql)} as obstacle
    from signalbox.delivery d
    left join signalbox.report r on r.delivery_id = d.id
    left join signalbox.job j on j.id = ${job.id}::bigint
    left join signalbox.subscription s on s.id = d.subscription_id
    where d.id = ${deliveryId}::bigint`;
  return parcel;
}

function placeholdersOf({ id, name, filename, dueAt, timezone }: Parcel): Placeholders {
  return { id, name, filename, ...wallClock(dueAt, timezone) };
}

/** A path that ends in "/" is a folder, where the report goes under its own name. */
function filePath(template: string, parcel: Parcel): string {
  return fillPlaceholders(template.replace(/\/$/, "/{filename}"), placeholdersOf(parcel), safeFilename);
}

function notConfigured(key: string): Error {
  return deliveryError(`The config has no ${key}`, { cause: "not-configured", permanent: true });
}

/** The second step of a delivery's job: sends the stored report to the subscription's present destination. */
export function createSender(settings: DeliverySettings, configFolder: string): SendDelivery {
  let mailer: Mailer | undefined;

  async function send(
    parcel: Parcel,
    destination: Destination,
    { sql, signal }: JobContext,
  ): Promise<MailOutcome | void> {
    if (destination.type === "file") {
      if (!settings.file) throw notConfigured("deliveries.file.root");
      return writeFileUnder(
        resolve(configFolder, settings.file.root),
        filePath(destination.path, parcel),
        parcel.body,
        unlessSuperseded(sql, parcel.dueAt),
      );
    }
    if (destination.type === "webhook") {
      const { secretEnv, contentType, body } = parcel;
      const secret = parcel.secret ?? (secretEnv && secretFromVariable(secretEnv, settings.webhook.allowEnv));
      const headers = {
        "content-disposition": attachmentHeader(parcel.filename),
        "signalbox-delivery": parcel.id,
        "signalbox-subscription": encodeURIComponent(parcel.name),
        "signalbox-due-at": parcel.dueAt.toISOString(),
      };
      const webhook = {
        url: destination.url,
        id: `msg_${parcel.messageId}`,
        secret,
        contentType,
        body,
        headers,
      };
      return sendWebhook(webhook, settings.webhook, signal);
    }
    if (!settings.smtp) throw notConfigured("deliveries.smtp");
    mailer ??= createMailer(settings.smtp);
    const values = placeholdersOf(parcel);
    const mail = {
      id: parcel.messageId,
      to: parseMailboxes(destination.to),
      except: parcel.accepted ?? [],
      refused: parcel.refused ?? [],
      subject: fillPlaceholders(destination.subject || "{name}", values),
      text: `${parcel.name}, due ${values.date} ${values.time} (${parcel.timezone}), is attached as ${parcel.filename}.\n`,
      attachment: parcel,
    };
    return mailer.send(mail, signal);
  }

  return async (deliveryId, ctx) => {
    const parcel = await readParcel(deliveryId, ctx);
    if (parcel?.sentAt) return { sentAt: parcel.sentAt };
    if (!parcel?.destination) throw subscriptionDeleted();
    // An earlier attempt had its final answer, and was lost before it could say so.
    if (parcel.cause === REDIRECT)
      throw deliveryError(parcel.error ?? "", { cause: REDIRECT, permanent: true });
    const stopped = parcel.obstacle && (await giveWay(parcel.obstacle, deliveryId, ctx));
    if (stopped) return stopped;
    if (ctx.job.attempt > 1) await noteCrashes(deliveryId, retryForMs(settings), ctx);
    const { destination, filename, body } = parcel;
    const sent: Sent = {
      to: destination.type === "file" ? filePath(destination.path, parcel) : destinationTarget(destination),
    };
    try {
      sent.mail = (await send(parcel, destination, ctx)) ?? undefined;
      if (sent.mail?.refused.length) {
        sent.error = refusalError({
          ...sent.mail,
          accepted: [...(parcel.accepted ?? []), ...sent.mail.accepted],
        });
      }
    } catch (error) {
      sent.error = error;
    }
    const leftMs = await recordSend(parcel, sent, retryForMs(settings), ctx);
    if (isSuperseded(sent.error)) return { to: sent.to, superseded: true };
    if (sent.error === undefined) return { to: sent.to, filename, bytes: body.length };
    const fault = faultToThrow(sent.error, leftMs);
    if (isPermanentError(fault) || ctx.signal.aborted) throw fault;
    // A pause that came during the send must leave no retry waiting.
    const paused = await giveWay("paused", deliveryId, ctx).catch(() => undefined);
    if (paused) return paused;
    throw fault;
  };
}
