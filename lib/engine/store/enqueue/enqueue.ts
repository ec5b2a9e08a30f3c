import type * as z from "zod";
import { atReadCommitted } from "../../../../db/connection";
import { SignalboxError } from "../../../model/errors";
import { jobRequestSchema, type JobRequest } from "../../../model/jobs/job-request";
import type { CallerTransaction } from "../../../model/jobs/task";
import { LIMITS } from "../../../model/limits";
import { toJsonText } from "../../../model/text/json-text";
import { validate } from "../../../model/validate";
import { isTracing } from "../../../runtime/tracing";
import { queryThrough } from "./caller-transaction";
import { traceEnqueue } from "./trace-enqueue";

type Options = z.output<typeof jobRequestSchema>;

const OPTION_KEYS = (Object.keys(jobRequestSchema.shape) as (keyof JobRequest)[]).filter(
  (key) => key !== "payload",
);

/** A batch is mostly runs of such requests, whose options are checked, sent and looked up once. */
function differsInPayloadOnly(request: JobRequest, before: JobRequest): boolean {
  if (typeof request !== "object" || request === null) return false;
  for (const key in request) if (key !== "payload" && !(key in before)) return false;
  return OPTION_KEYS.every((key) => request[key] === before[key]);
}

async function addAll(sql: CallerTransaction, options: Options[], payloads: string[]): Promise<string[]> {
  const starts = options.flatMap((each, index) => (each === options[index - 1] ? [] : index));
  const values = [
    JSON.stringify(starts.map((start) => options[start])),
    starts.map((start, run) => payloads.slice(start, starts[run + 1]).join("\n")).join("\f"),
  ];
  const [row] = await atReadCommitted(sql, (tx) =>
    queryThrough(tx, "select signalbox.add_jobs($1::text, $2::text) as ids", values),
  );
  return String(row?.ids).split(",");
}

/** Sends only the last debounced request of each key. Each rewrite of a row within a transaction takes longer than the last. */
async function addNewest(sql: CallerTransaction, options: Options[], payloads: string[]): Promise<string[]> {
  const names = options.map(({ task, key, debounce }, index) => (debounce ? `${task}\0${key}` : index));
  const last = new Map(names.map((name, index) => [name, index]));
  const isLast = (_each: unknown, index: number): boolean => last.get(names[index] ?? index) === index;
  const ids = await addAll(sql, options.filter(isLast), payloads.filter(isLast));
  const byName = new Map(names.filter(isLast).map((name, index) => [name, ids[index]]));
  return names.flatMap((name) => byName.get(name) ?? []);
}

/**
 * Checks the requests and stores all or none, on a pool or in a transaction. Returns their ids in order.
 * `sentPayloads` are the payloads' own texts, each on one line, where the requests arrived as JSON.
 */
export async function enqueueJobs(
  sql: CallerTransaction,
  requests: readonly JobRequest[],
  sentPayloads: readonly (string | undefined)[] = [],
): Promise<string[]> {
  if (requests.length === 0) return [];
  if (requests.length > LIMITS.batchJobs) {
    throw new SignalboxError(
      "too_large",
      `jobs: ${requests.length} are past the limit of ${LIMITS.batchJobs} in a batch`,
    );
  }
  const payloads: string[] = [];
  let checked: Options | undefined;
  const options = requests.map((request, index) => {
    const place = requests.length > 1 ? `jobs[${index}]` : undefined;
    if (!checked || !differsInPayloadOnly(request, requests[index - 1] as JobRequest)) {
      checked = validate(jobRequestSchema, request, place);
      checked.payload = undefined;
    }
    const { payload = {} } = request;
    const text = toJsonText(payload, place ? `${place}.payload` : "payload", true);
    payloads.push(sentPayloads[index] ?? text);
    return checked;
  });
  const store = (): Promise<string[]> =>
    (options.some(({ debounce }) => debounce) ? addNewest : addAll)(sql, options, payloads);
  return isTracing() ? traceEnqueue(options, store) : store();
}
