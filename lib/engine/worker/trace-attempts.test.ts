import { context, propagation, SpanKind, SpanStatusCode, trace } from "@opentelemetry/api";
import { InMemorySpanExporter, NodeTracerProvider, SimpleSpanProcessor } from "@opentelemetry/sdk-trace-node";
import { existsSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { packageRoot } from "../../../db/package-root";
import { createEngine } from "../../test-support/engine";
import { until } from "../../test-support/until";
import { requestStack } from "../store";

// The processor would hold spans for an hour, so every span in the file is one that the worker has flushed.
const CONFIG = `
import { appendFileSync } from "node:fs";
import { trace } from "@opentelemetry/api";
import { BatchSpanProcessor, NodeTracerProvider } from "@opentelemetry/sdk-trace-node";
const line = (span) => JSON.stringify({ ...span.spanContext(), parent: span.parentSpanContext?.spanId, name: span.name,
  kind: span.kind, status: span.status, attributes: span.attributes, events: span.events }) + "\\n";
const exporter = { shutdown() {}, export(spans, done) { appendFileSync("spans", spans.map(line).join("")); done({ code: 0 }); } };
export default {
  pools: { default: { workers: 1, burst: 0 }, foreground: { workers: 1 } },
  setup() {
    new NodeTracerProvider({ spanProcessors: [new BatchSpanProcessor(exporter, { scheduledDelayMillis: 3_600_000 })] }).register();
  },
  tasks: [
    { name: "leaf", run() {} },
    { name: "parent", async run(_, ctx) {
      await ctx.sleep(1);
      trace.getTracer("app").startSpan("own work").end();
      return ctx.enqueue("leaf");
    } },
    { name: "flaky", retries: 1, backoff: "1ms", run(_, ctx) { if (ctx.job.attempt === 1) throw new RangeError("not yet"); } },
    { name: "hang", async run() {
      await new Promise((resolve) => setTimeout(resolve, 600_000)); // hangs here
    } },
  ],
};`;
const TRACE = "4bf92f3577b34da6a3ce929d0e0e4736";
const TRACEPARENT = `00-${TRACE}-00f067aa0ba902b7-01`;

let engine, node;
beforeAll(async () => {
  engine = await createEngine(CONFIG);
  symlinkSync(join(packageRoot(), "node_modules"), engine.project.path("node_modules"));
  node = await engine.startNode();
});
afterAll(() => engine.stop());

/** Gives this process an SDK for one test, and returns what it exports. */
function traceHere() {
  const own = new InMemorySpanExporter();
  new NodeTracerProvider({ spanProcessors: [new SimpleSpanProcessor(own)] }).register();
  onTestFinished(() => [trace, context, propagation].forEach((api) => api.disable()));
  return own;
}

function exported() {
  const path = engine.project.path("spans");
  const lines = existsSync(path) ? readFileSync(path, "utf8").split("\n").slice(0, -1) : [];
  return lines.map((line) => JSON.parse(line));
}
const attemptsOf = (id) =>
  exported().filter(
    (span) => span.kind === SpanKind.CONSUMER && span.attributes["messaging.message.id"] === id,
  );
const attempt = (id, index = 0) => until(`job ${id} has its span`, () => attemptsOf(id)[index]);

test("with no SDK in the application, a job stores no context and its attempt starts a trace", async () => {
  const id = await engine.box.enqueue("leaf", {}, { runAt: new Date(Date.now() + 3_600_000) });
  expect([...(await engine.sql`select trace from signalbox.live_job where id = ${id}`)]).toEqual([
    { trace: null },
  ]);
  expect((await attempt(await engine.box.enqueue("leaf"))).parent).toBeUndefined();
});

test("one trace runs from the application's span through an attempt to the job that it enqueues", async () => {
  const own = traceHere();
  const id = await trace
    .getTracer("app")
    .startActiveSpan("request", (span) => engine.box.enqueue("parent").finally(() => span.end()));
  const leaf = await attempt(await engine.box.result(id));
  const [producer, request] = own.getFinishedSpans();
  expect(producer).toMatchObject({
    name: "enqueue parent",
    kind: SpanKind.PRODUCER,
    parentSpanContext: { spanId: request.spanContext().spanId },
    attributes: { "messaging.message.id": id },
  });

  const { traceId, spanId } = producer.spanContext();
  const spans = Object.fromEntries(
    exported().flatMap((span) => (span.traceId === traceId ? [[span.name, span]] : [])),
  );
  expect(spans["process parent"]).toMatchObject({ parent: spanId, attributes: { "signalbox.attempt": 1 } });
  expect(spans["own work"].parent).toBe(spans["process parent"].spanId);
  expect(spans["enqueue leaf"].parent).toBe(spans["process parent"].spanId);
  expect(leaf).toMatchObject({ traceId, parent: spans["enqueue leaf"].spanId });
});

test.each([[undefined], ["a key"]])(
  "a batch has one span, and a job may bring its own (key: %s)",
  async (key) => {
    const own = traceHere();
    const ids = await engine.box.enqueueMany([
      { task: "leaf", key },
      { task: "leaf", traceparent: TRACEPARENT },
    ]);
    const [producer] = own.getFinishedSpans();
    expect(producer.attributes["messaging.batch.message_count"]).toBe(2);
    expect((await attempt(ids[0])).parent).toBe(producer.spanContext().spanId);
    expect((await attempt(ids[1])).traceId).toBe(TRACE);
  },
);

test("SQL takes a traceparent, and each attempt has a span with its own error", async () => {
  const enqueue = (traceparent) =>
    engine.sql`select signalbox.enqueue('flaky', '{}', jsonb_build_object('traceparent', ${traceparent}::text)) as id`;
  const [{ id }] = await enqueue(TRACEPARENT);
  const parent = { traceId: TRACE, parent: "00f067aa0ba902b7" };
  expect(await attempt(id, 1)).toMatchObject({ ...parent, status: { code: SpanStatusCode.UNSET } });
  expect(await attempt(id, 0)).toMatchObject({
    ...parent,
    status: { code: SpanStatusCode.ERROR, message: "not yet" },
    events: [{ name: "exception", attributes: { "exception.type": "RangeError" } }],
  });

  for (const traceparent of ["nonsense", `00-${"0".repeat(32)}-00f067aa0ba902b7-01`]) {
    await expect(enqueue(traceparent)).rejects.toThrow("options.traceparent: expected a W3C traceparent");
    await expect(engine.box.enqueue("leaf", {}, { traceparent })).rejects.toThrow(
      "expected a W3C traceparent",
    );
  }
});

test("a traced handler still has its stack, and its span survives the kill", async () => {
  const id = await engine.box.enqueue("hang");
  await engine.job(id, "running");
  const { frames } = await requestStack(engine.sql, id);
  expect(frames.map((frame) => frame.line)).toContain(
    engine.project.lineOf("signalbox.config.ts", "hangs here"),
  );
  await engine.kill(id);
  expect(await attempt(id)).toMatchObject({ status: { code: SpanStatusCode.ERROR } });
});

test("a worker exports its last spans before it exits", async () => {
  const { id } = await engine.run("leaf");
  onTestFinished(async () => void (node = await engine.startNode()));
  await node.stop();
  expect(attemptsOf(id)).toHaveLength(1);
});
