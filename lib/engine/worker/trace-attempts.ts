import type { ProxyTracerProvider, Span } from "@opentelemetry/api";
import { messageOf } from "../../model/errors";
import { parseTraceparent } from "../../model/jobs/traceparent";
import { errorLines } from "../../model/text/error-text";
import { TRACER_NAME, tracingApi, type TracingApi } from "../../runtime/tracing";
import type { Ending, JobOrder } from "../protocol/worker-protocol";
import { runTask } from "./run-task";
import type { WorkerPart } from "./worker-part";

// An SDK holds spans for seconds, and a worker that is killed for one job would take the others' with it.
const FLUSH_AFTER_MS = 250;

export interface AttemptTracing {
  runTask: typeof runTask;
  /** Exports the spans that have ended. It never throws. */
  flush(): Promise<void>;
}

function startSpan(api: TracingApi, order: JobOrder, features: readonly WorkerPart[]): Span {
  const attributes = {
    "messaging.system": "signalbox",
    "messaging.operation.type": "process",
    "messaging.operation.name": "process",
    "messaging.destination.name": order.queue,
    "messaging.message.id": order.id,
    "signalbox.task": order.task,
    "signalbox.attempt": order.attempt,
    "signalbox.rule": order.rule ?? undefined,
  };
  for (const feature of features) Object.assign(attributes, feature.spanAttributes?.(order));
  const parent = order.trace
    ? api.trace.setSpanContext(api.ROOT_CONTEXT, { ...parseTraceparent(order.trace), isRemote: true })
    : api.ROOT_CONTEXT;
  return api.trace
    .getTracer(TRACER_NAME)
    .startSpan(`process ${order.task}`, { kind: api.SpanKind.CONSUMER, attributes }, parent);
}

function endSpan(api: TracingApi, span: Span, { error, turn }: Ending): void {
  if (turn) span.setAttribute("signalbox.turn", turn.kind);
  if (error) {
    span.recordException({ ...error, stack: errorLines(error).join("\n") });
    span.setAttribute("error.type", error.name);
    span.setStatus({ code: api.SpanStatusCode.ERROR, message: error.message });
  }
  span.end();
}

/** Gives each attempt a consumer span, which is active while its handler runs. */
export async function traceAttempts(features: readonly WorkerPart[]): Promise<AttemptTracing | undefined> {
  const api = await tracingApi();
  if (!api) return undefined;
  let timer: NodeJS.Timeout | undefined;

  const flush = async (): Promise<void> => {
    clearTimeout(timer);
    timer = undefined;
    // Flushing is no part of the API, though every SDK's provider has it.
    const provider = (api.trace.getTracerProvider() as ProxyTracerProvider).getDelegate();
    try {
      await (provider as { forceFlush?(): Promise<void> }).forceFlush?.();
    } catch (error) {
      api.diag.warn(`Signalbox could not flush spans: ${messageOf(error)}`);
    }
  };

  const traced: typeof runTask = async (handler, order, ctx, parts) => {
    const span = startSpan(api, order, features);
    const { signal } = ctx;
    // After a kill or a timeout the process may have only moments left, and the handler may never return.
    signal.addEventListener("abort", () => {
      if (!span.isRecording()) return;
      endSpan(api, span, { error: { name: "AbortError", message: messageOf(signal.reason) } });
      void flush();
    });
    const active = api.trace.setSpan(api.ROOT_CONTEXT, span);
    const ending = await api.context.with(active, runTask, undefined, handler, order, ctx, parts);
    if (span.isRecording()) endSpan(api, span, ending);
    timer ??= setTimeout(flush, FLUSH_AFTER_MS).unref();
    return ending;
  };
  return { runTask: traced, flush };
}
