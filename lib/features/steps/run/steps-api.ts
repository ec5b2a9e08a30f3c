import type { Steps } from "../../../model/jobs/steps";
import { toJsonText } from "../../../model/text/json-text";
import type { Asked } from "./call";

/** Taken at the call, since the handler may change the payload after that. */
function payloadText(payload: unknown = {}): string | Error {
  try {
    return toJsonText(payload, "payload", true);
  } catch (error) {
    return error as Error;
  }
}

/** `ctx.step`, over whatever runs or replays the steps. */
export function stepsApi(ask: (asked: Asked) => Promise<unknown>): Steps {
  type Run = (...values: unknown[]) => unknown;
  const withBody = (kind: "step" | "sql") => (name: string, run: Run, options?: unknown) =>
    ask({ name, kind, options, body: { code: run, inTransaction: kind === "sql", run } });
  return Object.assign(withBody("step"), {
    sql: withBody("sql"),
    sleep: (name: string, until: unknown) => ask({ name, kind: "sleep", options: undefined, until }),
    receive: (name: string, options: unknown) => ask({ name, kind: "receive", options }),
    job: (name: string, task: unknown, payload?: unknown, options?: unknown) =>
      ask({ name, kind: "job", options, child: { task, payload: payloadText(payload) } }),
  }) as Steps;
}
