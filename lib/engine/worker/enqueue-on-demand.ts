import { toJsonText } from "../../model/text/json-text";
import type { enqueueTask as EnqueueTask } from "../store";

let loaded: typeof EnqueueTask | undefined;
let loading: Promise<typeof EnqueueTask> | undefined;

/** The store's `enqueueTask`. It needs zod, so a worker loads it at the first call. */
export const enqueueTask: typeof EnqueueTask = async (sql, task, payload, options) => {
  if (loaded) return loaded(sql, task, payload, options);
  // The caller may change these as soon as this call has returned.
  const copy: unknown = payload === undefined ? payload : JSON.parse(toJsonText(payload, "payload", true));
  const given = { ...options };
  loaded = await (loading ??= import("./enqueue-task").then((module) => module.enqueueTask));
  return loaded(sql, task, copy, given);
};

/** Set while calls wait for that load. A job must outlast it, or an enqueue that it did not await would be refused. */
export function enqueuesUnsent(): Promise<unknown> | undefined {
  if (loaded || !loading) return undefined;
  return Promise.allSettled([loading]).then(() => new Promise(setImmediate));
}
