import { randomUUID } from "node:crypto";
import type { Queryable } from "../../../../db/connection";
import { urlSchema } from "../../../destinations/webhook/model/webhook";
import { sendWebhook } from "../../../destinations/webhook/send-webhook";
import { messageOf } from "../../../model/errors";
import { resolve } from "../variables";
import { SEND_TIMEOUT_MS, type Sending } from "./send-alert";

const RETRY_MS = 10_000;

/**
 * Pings the heartbeat URL if it is due, in all processes together. Each is claimed in the database, so the pings
 * also stop when that is down, which no alert could report. A claim in the future is from before its clock stepped back.
 */
export async function beat(sql: Queryable, sending: Sending): Promise<void> {
  const { settings, env, environment, signal } = sending;
  const { heartbeat } = settings;
  if (!heartbeat) return;
  const { count } = await sql`
    update signalbox.alert_settings set heartbeat_at = now()
    where not signalbox.is_held(${environment}::text) and (
      heartbeat_at is null or heartbeat_at > clock_timestamp() or heartbeat_at <= now() - interval '1 ms' *
        case when heartbeat_error is null then ${heartbeat.every}::int else ${Math.min(heartbeat.every, RETRY_MS)}::int end)`;
  if (count === 0) return;
  let error: string | null = null;
  try {
    const url = resolve(heartbeat.url, env, urlSchema);
    const ping = { url, secret: null, id: randomUUID(), contentType: "text/plain", body: Buffer.alloc(0) };
    const limits = { allowHosts: [new URL(url).hostname], timeout: SEND_TIMEOUT_MS };
    await sendWebhook({ ...ping, method: "GET" }, limits, signal);
  } catch (thrown) {
    if (signal?.aborted) return;
    error = messageOf(thrown);
  }
  await sql`update signalbox.alert_settings set heartbeat_error = ${error} where heartbeat_error is distinct from ${error}::text`;
}
