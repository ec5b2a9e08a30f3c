import * as z from "zod";

/** Version 00 of W3C Trace Context. `signalbox.enqueue` has the same pattern. */
const TRACEPARENT = /^00-(?!0{32})[0-9a-f]{32}-(?!0{16})[0-9a-f]{16}-[0-9a-f]{2}$/;

export const traceparentSchema = z
  .string()
  .regex(TRACEPARENT, 'expected a W3C traceparent, "00-<32 hex digits>-<16 hex digits>-<2 hex digits>"');

export interface TraceParent {
  traceId: string;
  spanId: string;
  traceFlags: number;
}

export function isTraceparent(text: unknown): text is string {
  return typeof text === "string" && TRACEPARENT.test(text);
}

export function parseTraceparent(text: string): TraceParent {
  const [, traceId = "", spanId = "", flags = ""] = text.split("-");
  return { traceId, spanId, traceFlags: parseInt(flags, 16) };
}

/** Nothing for the context of a span that no tracer stands behind. */
export function formatTraceparent({ traceId, spanId, traceFlags }: TraceParent): string | undefined {
  const text = `00-${traceId}-${spanId}-${traceFlags.toString(16).padStart(2, "0")}`.toLowerCase();
  return isTraceparent(text) ? text : undefined;
}
