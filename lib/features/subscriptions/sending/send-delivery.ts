import { deliveryError, REDIRECT } from "../../../destinations/delivery-error";
import { isSuperseded } from "../../../destinations/file/written-files";
import { declarationOf, destinationTarget, type Destination } from "../../../destinations/model";
import type { OutgoingReport, Sender } from "../../../destinations/model/declaration";
import { selectJobs } from "../../../engine/store";
import { isPermanentError } from "../../../model/errors";
import type { JobContext } from "../../../model/jobs/task";
import type { DeliverySettings } from "../model/config";
import { obstacleOf, stopFor, type Obstacle } from "./check-delivery";
import { recordSend, type Sent, type Unsent } from "./record-send";
import { subscriptionDeleted } from "./render-delivery";
import { faultToThrow, noteCrashes, retryForMs } from "./retry-window";

interface Row extends OutgoingReport, Unsent {
  sentAt: Date | null;
  error: string | null;
  destination: Destination | null;
  obstacle: Obstacle | null;
}

export type SendDelivery = (deliveryId: string, ctx: JobContext) => Promise<unknown>;

async function readOutgoing(deliveryId: string, { sql, job }: JobContext): Promise<Row | undefined> {
  const [outgoing] = await sql<Row[]>`
    select d.id, d.name, d.due_at as "dueAt", d.message_id as "messageId", d.sent_at as "sentAt", d.accepted,
           d.refused, d.cause, d.error, d.in_turn as "inBacklog", s.timezone, s.destination, s.secret,
           s.secret_env as "secretEnv", r.filename, r.content_type as "contentType", r.body,
           ${obstacleOf(sql)} as obstacle
    from signalbox.delivery d
    left join signalbox.report r on r.delivery_id = d.id
    left join (${selectJobs(sql, { state: "live", id: job.id })}) j on true
    left join signalbox.subscription s on s.id = d.subscription_id
    where d.id = ${deliveryId}::bigint`;
  return outgoing;
}

/** The second step of a delivery's job: sends the stored report to the subscription's present destination. */
export function createSender(settings: DeliverySettings, configFolder: string): SendDelivery {
  const senders = new Map<Destination["type"], Sender<Destination>>();

  async function senderOf(type: Destination["type"]): Promise<Sender<Destination>> {
    const loaded = await declarationOf(type).sender();
    const sender = senders.get(type) ?? loaded.createSender(settings, configFolder);
    senders.set(type, sender);
    return sender;
  }

  return async (deliveryId, ctx) => {
    const outgoing = await readOutgoing(deliveryId, ctx);
    if (outgoing?.sentAt) return { sentAt: outgoing.sentAt };
    if (!outgoing?.destination) throw subscriptionDeleted();
    // An earlier attempt had its final answer, and was lost before it could say so.
    if (outgoing.cause === REDIRECT)
      throw deliveryError(outgoing.error ?? "", { cause: REDIRECT, permanent: true });
    const stopped = outgoing.obstacle && (await stopFor(outgoing.obstacle, deliveryId, ctx));
    if (stopped) return stopped;
    if (ctx.job.attempt > 1) await noteCrashes(deliveryId, retryForMs(settings), ctx);
    const { destination, filename, body } = outgoing;
    const sent: Sent = { to: destinationTarget(destination) };
    try {
      const sender = await senderOf(destination.type);
      sent.to = sender.sentTo?.(destination, outgoing) ?? sent.to;
      sent.recipients = (await sender.send(destination, outgoing, ctx)) ?? undefined;
      sent.error = sent.recipients?.error;
    } catch (error) {
      sent.error = error;
    }
    const leftMs = await recordSend(outgoing, sent, retryForMs(settings), ctx);
    if (isSuperseded(sent.error)) return { to: sent.to, superseded: true };
    if (sent.error === undefined) return { to: sent.to, filename, bytes: body.length };
    const fault = faultToThrow(sent.error, leftMs);
    if (isPermanentError(fault) || ctx.signal.aborted) throw fault;
    // A pause that came during the send must leave no retry waiting.
    const paused = await stopFor("paused", deliveryId, ctx).catch(() => undefined);
    if (paused) return paused;
    throw fault;
  };
}
