import { setFlagsFromString } from "node:v8";
import { deliveryError, REDIRECT } from "../../../destinations/delivery-error";
import {
  declarationOf,
  DESTINATION_TYPES,
  destinationTarget,
  type Destination,
} from "../../../destinations/model";
import type { Sender } from "../../../destinations/model/declaration";
import { isSuperseded } from "../../../destinations/replacing";
import type { WorkerContext } from "../../../engine/worker/worker-part";
import { isPermanentError } from "../../../model/errors";
import type { JobContext } from "../../../model/jobs/task";
import { USUAL } from "../../../runtime/heap-flags";
import { rowDestination } from "../for-each/row-destination";
import { bodyOf, readSlices, type Slice } from "../reports/read-report";
import { obstacleFor, stopFor } from "./check-delivery";
import { LARGE_BYTES, LargeSends } from "./large-sends";
import { readToSend, type ToSend } from "./read-to-send";
import { recordArrivals, recordSend, type Arrival, type Sent } from "./record-send";
import { subscriptionDeleted } from "./render-delivery";
import { faultToThrow, noteCrashes, retryForMs } from "./retry-window";
import { SharedStatement, withSql } from "../../../engine/worker/sql/shared-statement";

/** The second step of a delivery's job: sends the stored report to the subscription's present destination. */
export class DeliverySender {
  private readonly senders = new Map<Destination["type"], Promise<Sender<Destination>>>();
  private readonly rows: SharedStatement<string, ToSend>;
  private readonly slices: SharedStatement<Slice, Buffer>;
  private readonly arrivals: SharedStatement<Arrival, boolean>;
  private readonly largeSends = new LargeSends(() => this.slices.backlog);
  private readonly retryForMs: number | null;

  constructor(private readonly worker: WorkerContext) {
    this.rows = new SharedStatement(worker, 128, readToSend);
    this.slices = new SharedStatement(worker, 8, readSlices);
    this.arrivals = new SharedStatement(worker, 256, recordArrivals);
    this.retryForMs = retryForMs(worker.config.deliveries);
  }

  /** Loads the senders, opens connections and has them plan the statements, so that a peak waits for none of that. */
  async prepare(): Promise<void> {
    // In a worker's small heap, a quarter of a peak's sending goes on collecting garbage.
    setFlagsFromString(USUAL);
    await Promise.all(DESTINATION_TYPES.map((type) => this.senderOf(type)));
    const plan = (): Promise<unknown> =>
      withSql(this.worker, async (sql) => [await readToSend(sql, []), await recordArrivals(sql, [])]);
    await Promise.all([plan(), plan()]);
  }

  async send(deliveryId: string, ctx: JobContext, hasTurn = false): Promise<unknown> {
    const outgoing = await this.rows.call(deliveryId);
    if (outgoing?.sentAt) return { sentAt: outgoing.sentAt };
    if (!outgoing?.destination) throw subscriptionDeleted();
    // An earlier attempt had its final answer, and was lost before it could say so.
    if (outgoing.cause === REDIRECT)
      throw deliveryError(outgoing.error ?? "", { cause: REDIRECT, permanent: true });
    const obstacle = obstacleFor(ctx, outgoing);
    const stopped = obstacle && (await stopFor(obstacle, deliveryId, ctx));
    if (stopped) return stopped;
    // The subscription may change during the wait, so it is read again. A snooze spends no retry.
    if (outgoing.bytes > LARGE_BYTES && !hasTurn)
      return (await this.largeSends.turn(ctx.signal)) ? this.send(deliveryId, ctx, true) : ctx.snooze("1s");
    if (ctx.job.attempt > 1) await noteCrashes(deliveryId, this.retryForMs, ctx);

    const sent = await this.transmit(outgoing.destination, outgoing, ctx);
    const leftMs = await this.record(outgoing, sent, ctx);
    if (isSuperseded(sent.error)) return { to: sent.to, superseded: true };
    if (sent.error === undefined) return { to: sent.to, filename: outgoing.filename, bytes: outgoing.bytes };
    const fault = faultToThrow(sent.error, leftMs);
    if (isPermanentError(fault) || ctx.signal.aborted) throw fault;
    // A pause that came during the send must leave no retry waiting.
    const paused = await stopFor("paused", deliveryId, ctx).catch(() => undefined);
    if (paused) return paused;
    throw fault;
  }

  private senderOf(type: Destination["type"]): Promise<Sender<Destination>> {
    const { config, setup } = this.worker;
    const load = async (): Promise<Sender<Destination>> =>
      (await declarationOf(type).sender()).createSender(config.deliveries, setup.configFolder);
    const sender = this.senders.get(type) ?? load();
    this.senders.set(type, sender);
    return sender;
  }

  /** It throws only if the report cannot be read, which is no fault of the destination's and is not recorded as one. */
  private async transmit(own: Destination, stored: ToSend, ctx: JobContext): Promise<Sent> {
    let unreadable: unknown;
    const read = (slice: Slice): Promise<Buffer | undefined> =>
      ctx.signal.aborted ? Promise.reject(ctx.signal.reason) : this.slices.call(slice);
    const outgoing = { ...stored, body: bodyOf(stored.id, stored, read, (error) => (unreadable = error)) };
    const sent: Sent = { to: stored.rowTo ?? destinationTarget(own) };
    try {
      const destination = rowDestination(own, stored.rowTo, (stored.secret ?? stored.secretEnv) !== null);
      const sender = await this.senderOf(destination.type);
      sent.to = sender.sentTo?.(destination, outgoing) ?? sent.to;
      sent.recipients = (await sender.send(destination, outgoing, ctx)) ?? undefined;
      sent.error = sent.recipients?.error;
    } catch (error) {
      if (unreadable !== undefined) throw unreadable;
      sent.error = error;
    }
    return sent;
  }

  private async record(delivery: ToSend, sent: Sent, ctx: JobContext): Promise<number | null> {
    const arrival = { ...sent, delivery, jobId: ctx.job.id };
    const recorded = sent.error === undefined && (await this.arrivals.call(arrival).catch(() => false));
    return recorded ? null : recordSend(delivery, sent, this.retryForMs, ctx);
  }
}
