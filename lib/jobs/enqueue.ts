import { SignalboxError } from "../model/errors";
import { jobRequestSchema, type JobRequest } from "../model/job-request";
import { toJsonText } from "../model/json-text";
import { LIMITS } from "../model/limits";
import type { CallerTransaction } from "../model/task";
import { validate } from "../model/validate";
import { isTracing } from "../runtime/tracing";
import { queryThrough } from "./caller-transaction";
import { traceEnqueue } from "./trace-enqueue";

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
  const options = requests.map((request, index) => {
    const place = requests.length > 1 ? `jobs[${index}]` : undefined;
    const { payload = {}, ...rest } = validate(jobRequestSchema, request, place);
    const text = toJsonText(payload, place ? `${place}.payload` : "payload", true);
    payloads.push(sentPayloads[index] ?? text);
    return rest;
  });
  const store = async (): Promise<string[]> => {
    const [row] = await queryThrough(sql, "select signalbox.add_jobs($1::text, $2::text) as ids", [
      JSON.stringify(options),
      payloads.join("\n"),
    ]);
    return String(row?.ids).split(",");
  };
  return isTracing() ? traceEnqueue(options, store) : store();
}
