import { resolve } from "node:path";
import { deliveryError, isDeliveryError } from "../destinations/delivery-error";
import { createMailer, refusalError, type Mailer, type MailOutcome } from "../destinations/send-mail";
import { sendWebhook } from "../destinations/send-webhook";
import { writeFileUnder } from "../destinations/write-file";
import type { DeliverySettings } from "../model/config-deliveries";
import { destinationTarget, parseMailboxes, type Destination } from "../model/destination";
import type { JobContext } from "../model/task";
import { fillPlaceholders, wallClock, type Placeholders } from "./placeholders";
import { subscriptionDeleted } from "./render-delivery";
import { attachmentHeader, safeFilename, type Report } from "./report";

interface Parcel extends Report {
  id: string;
  name: string;
  dueAt: Date;
  messageId: string;
  sentAt: Date | null;
  accepted: string[] | null;
  timezone: string;
  destination: Destination | null;
  secret: string | null;
}

interface Sent {
  to: string;
  mail?: MailOutcome;
  error?: unknown;
}

export type SendDelivery = (deliveryId: string, ctx: JobContext) => Promise<unknown>;

const RECORD_TRIES = 5;

async function readParcel(deliveryId: string, { sql }: JobContext): Promise<Parcel | undefined> {
  const [parcel] = await sql<Parcel[]>`
    select d.id, d.name, d.due_at as "dueAt", d.message_id as "messageId", d.sent_at as "sentAt", d.accepted,
           s.timezone, s.destination, s.secret, r.filename, r.content_type as "contentType", r.body
    from signalbox.delivery d
    join signalbox.report r on r.delivery_id = d.id
    left join signalbox.subscription s on s.id = d.subscription_id
    where d.id = ${deliveryId}::bigint`;
  return parcel;
}

/** Notes who has the report. It never throws: a fault here would retry the job, and so send the report again. */
async function recordSend(parcel: Parcel, { to, mail, error }: Sent, ctx: JobContext): Promise<void> {
  const fault = isDeliveryError(error) ? error : undefined;
  const accepted = mail && JSON.stringify([...(parcel.accepted ?? []), ...mail.accepted]);
  for (let tries = 1; tries <= RECORD_TRIES; tries++) {
    try {
      await ctx.sql`
        update signalbox.delivery
        set sent_at = case when ${error === undefined}::boolean then now() end, sent_to = ${to}::text,
            accepted = coalesce(${accepted ?? null}::text::json, accepted),
            refused = ${mail ? JSON.stringify(mail.refused) : null}::text::json,
            cause = ${fault?.code ?? null}::text, error = ${fault?.message ?? null}::text
        where id = ${parcel.id}::bigint and job_id = ${ctx.job.id}::bigint and state = 'pending'`;
      return;
    } catch (failure) {
      ctx.log.warn("Cannot record the outcome of the send:", failure);
      await ctx.sleep(tries * 500).catch(() => {});
    }
  }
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
    signal: AbortSignal,
  ): Promise<MailOutcome | void> {
    if (destination.type === "file") {
      if (!settings.file) throw notConfigured("deliveries.file.root");
      return writeFileUnder(
        resolve(configFolder, settings.file.root),
        filePath(destination.path, parcel),
        parcel.body,
      );
    }
    if (destination.type === "webhook") {
      const { secret, contentType, body } = parcel;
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
    const { destination, filename, body } = parcel;
    const sent: Sent = {
      to: destination.type === "file" ? filePath(destination.path, parcel) : destinationTarget(destination),
    };
    try {
      sent.mail = (await send(parcel, destination, ctx.signal)) ?? undefined;
      if (sent.mail?.refused.length) {
        sent.error = refusalError({
          ...sent.mail,
          accepted: [...(parcel.accepted ?? []), ...sent.mail.accepted],
        });
      }
    } catch (error) {
      sent.error = error;
    }
    await recordSend(parcel, sent, ctx);
    if (sent.error !== undefined) throw sent.error;
    return { to: sent.to, filename, bytes: body.length };
  };
}
