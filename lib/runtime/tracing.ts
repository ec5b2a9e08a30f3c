import { createRequire } from "node:module";
import { join } from "node:path";
import type * as Api from "@opentelemetry/api";

export type TracingApi = typeof Api;

export const TRACER_NAME = "signalbox";

/** Where every copy of the API package keeps what an SDK has registered. */
const REGISTRY = Symbol.for("opentelemetry.js.api.1");

function registry(): { version: string; trace?: unknown } | undefined {
  return (globalThis as { [REGISTRY]?: ReturnType<typeof registry> })[REGISTRY];
}

/** Whether an SDK is registered. Until one is, the API package is not even loaded. */
export function isTracing(): boolean {
  return registry()?.trace !== undefined;
}

/** A copy of the API ignores an SDK that was registered through an older one. The application's own copy then serves. */
async function findApi(): Promise<TracingApi | undefined> {
  const seesSdk = (api: TracingApi): boolean => api.trace.getTracerProvider() === registry()?.trace;
  const ours = await import("@opentelemetry/api");
  if (seesSdk(ours)) return ours;
  try {
    const theirs = createRequire(join(process.cwd(), "index.js"))("@opentelemetry/api") as TracingApi;
    if (seesSdk(theirs)) return theirs;
  } catch {
    // The working directory has no copy.
  }
  process.emitWarning(
    `Signalbox records no spans: the SDK was registered through @opentelemetry/api ${registry()?.version}, which is older than Signalbox's copy. Upgrade it.`,
  );
  return undefined;
}

let found: Promise<TracingApi | undefined> | undefined;

/** Call it only while `isTracing()`. */
export function tracingApi(): Promise<TracingApi | undefined> {
  return (found ??= findApi());
}
