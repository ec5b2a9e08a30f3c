import { messageOf } from "../../../model/errors";
import { formatTraceparent } from "../../../model/jobs/traceparent";
import { TRACER_NAME, tracingApi } from "../../../runtime/tracing";

interface Traceable {
  task: string;
  queue?: string;
  traceparent?: string;
}

function shared(values: (string | undefined)[]): string | undefined {
  return values.every((value) => value === values[0]) ? values[0] : undefined;
}

/** Runs `store` in one producer span, whose context is first given to each request that brought none. */
export async function traceEnqueue(requests: Traceable[], store: () => Promise<string[]>): Promise<string[]> {
  const api = await tracingApi();
  if (!api || requests.every((request) => request.traceparent)) return store();

  const task = shared(requests.map((request) => request.task));
  const attributes = {
    "messaging.system": "signalbox",
    "messaging.operation.type": "send",
    "messaging.operation.name": "enqueue",
    "messaging.destination.name": shared(requests.map((request) => request.queue)),
    "messaging.batch.message_count": requests.length > 1 ? requests.length : undefined,
    "signalbox.task": task,
  };
  const name = task ? `enqueue ${task}` : "enqueue";
  const tracer = api.trace.getTracer(TRACER_NAME);
  return tracer.startActiveSpan(name, { kind: api.SpanKind.PRODUCER, attributes }, async (span) => {
    const traceparent = formatTraceparent(span.spanContext());
    for (const request of requests) request.traceparent ??= traceparent;
    try {
      const ids = await store();
      if (ids.length === 1) span.setAttribute("messaging.message.id", String(ids[0]));
      return ids;
    } catch (error) {
      span.recordException(error instanceof Error ? error : messageOf(error));
      span.setStatus({ code: api.SpanStatusCode.ERROR, message: messageOf(error) });
      throw error;
    } finally {
      span.end();
    }
  });
}
