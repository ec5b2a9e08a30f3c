import type { Sql } from "../../../../db/connection";
import { SignalboxError } from "../../../model/errors";
import { monotonic } from "../../../runtime/clock";
import { within } from "../../../runtime/deadline";
import { errorResponse } from "../../../server/http/responses";
import { sentPayloads } from "../../../server/http/sent-json";
import type { Call } from "../../../server/route";
import { fitEmptyBuffers } from "../collector/buffer-pool";
import { dropDetail } from "../collector/event-counts";
import type { RunningCollector } from "../collector/start-collector";
import { consoleService } from "../console";
import { eventLine, nameField, NO_JOB } from "../event-line";
import type { EventReceipt } from "../model/api";
import { countRefused } from "../storage/refusals";

const WAIT_MS = 30_000;

type PostCall = Call<unknown, { wait: boolean }, { events: { name: string }[] }>;

function refuse({ collector }: RunningCollector, lines: readonly string[]): Response {
  const { eventBufferSize, maxBuffers, maxBufferBytes } = collector.settings;
  // A 429 would have the caller try again for ever.
  if (!fitEmptyBuffers(lines, collector.settings)) {
    throw new SignalboxError(
      "too_large",
      `events: the batch is past the limit of what the buffers hold, which is maxBuffers (${maxBuffers}) of eventBufferSize (${eventBufferSize}) events or maxBufferBytes (${maxBufferBytes}) each. Send smaller batches.`,
    );
  }
  const { retry } = collector.writer;
  const seconds = Math.max(1, Math.ceil(((retry?.at ?? 0) - monotonic()) / 1000));
  // What holds the room may be a buffer that is part full, and that would otherwise wait for its timer.
  if (!collector.currentWrite()) void collector.flush();
  const message = `The event buffers are full, and nothing of this batch was taken. Try again in ${seconds} s.`;
  return errorResponse(429, { code: "buffers_full", message }, { "retry-after": String(seconds) });
}

function receipt(lines: readonly string[], state: EventReceipt["state"]): Response {
  const body: EventReceipt = { accepted: lines.length, state };
  return Response.json(body, { status: state === "stored" ? 201 : 202 });
}

async function store(
  sql: Sql,
  events: RunningCollector,
  lines: readonly string[],
  firstFlush: number,
): Promise<Response> {
  const flushed = await within(WAIT_MS, events.collector.flushUnlessOutage());
  if (!flushed || "outage" in flushed) {
    throw new SignalboxError(
      "timeout",
      `The database has not taken the events${flushed ? ` (${flushed.outage})` : ""}. They stay buffered until it does, so do not send them again.`,
    );
  }
  const lostLines = new Set(flushed.lost);
  const positions = lines.flatMap((line, index) => (lostLines.has(line) ? index : []));
  if (positions.length > 0) {
    throw new SignalboxError(
      "unavailable",
      `The database did not confirm ${positions.length} of the ${lines.length} events, the first being events[${positions[0]}]. GET /collectors has the cause.`,
    );
  }
  const refused = await events
    .moveOwn()
    .then(() => countRefused(sql, events.id, firstFlush, lines))
    .catch(() => undefined);
  if (!refused) return receipt(lines, refused === 0 ? "stored" : "staged");
  const message = `The event table refused ${refused} of the ${lines.length} events, and any others are stored. GET /collectors has the cause.`;
  return errorResponse(422, { code: "events_refused", message });
}

/** Buffers all of a batch or none of it. It needs no database, unless it is asked to wait. */
export async function postEvents({ body, bytes, query, context, audit }: PostCall): Promise<Response> {
  // Tracking is no operator's action.
  audit.skip();
  const data = sentPayloads(new TextDecoder().decode(bytes), "events", "data");
  const lines = body.events.map(({ name }, index) =>
    eventLine(NO_JOB, nameField(name, `events[${index}].name`), data[index] ?? "null"),
  );
  const events = context.service(consoleService);
  const { number, outage } = events.collector.writer;
  if (query.wait && outage !== undefined) {
    throw new SignalboxError(
      "unavailable",
      `The database is not taking events (${dropDetail(outage)}), and nothing of this batch was taken.`,
    );
  }
  const firstFlush = number + 1;
  if (!events.collector.offerAll(lines)) return refuse(events, lines);
  return query.wait ? store(context.sql, events, lines, firstFlush) : receipt(lines, "buffered");
}
