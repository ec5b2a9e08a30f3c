import { transaction, type Queryable, type Sql } from "../../../db/connection";
import { readEntries } from "../../config/catalogue";
import { enqueueJobs, readJobs } from "../../engine/store";
import { SignalboxError } from "../../model/errors";
import { isBuiltInTask } from "../../model/jobs/built-in";
import type { JobRequest } from "../../model/jobs/job-request";
import { isTraceparent } from "../../model/jobs/traceparent";
import { FOREGROUND } from "../../model/sync";
import { counted } from "../../model/text/words";
import { describeUnknown } from "../../server/find-named";
import type { Audit } from "../../server/route";
import type { JobIds } from "./model/jobs";

export interface Enqueue {
  requests: JobRequest[];
  payloads: (string | undefined)[];
  /** The request's header. As the standard asks, a malformed one is ignored. */
  traceparent?: unknown;
  /** The name of a request's field, for an error. */
  fieldName(index: number, field: string): string;
}

/** Only a job that this transaction has added bears its start time, and no node can see one yet. */
async function countAdded(
  tx: Queryable,
  requests: JobRequest[],
  ids: string[],
): Promise<Omit<JobIds, "ids">> {
  if (requests.every(({ key }) => key === undefined)) return { added: ids.length, replaced: 0 };
  const rows = await readJobs(tx, { state: "live", id: ids, where: tx`j.created_at = now()` }, ["id"]);
  const fresh = new Set(rows.map((row) => row.id));
  const met = requests.filter((_request, index) => !fresh.delete(ids[index] ?? ""));
  return {
    added: rows.length,
    replaced: met.filter(({ keyMode, debounce }) => keyMode === "replace" || debounce).length,
  };
}

/** Unlike the library, HTTP refuses a task or a queue that no config has ever declared: it is surely a typo. */
export async function enqueueKnown(sql: Sql, audit: Audit, enqueue: Enqueue): Promise<JobIds> {
  const { requests, payloads, fieldName, traceparent } = enqueue;
  if (isTraceparent(traceparent)) for (const request of requests) request.traceparent ??= traceparent;
  const entries = await readEntries(sql);
  for (const kind of ["task", "queue"] as const) {
    const isReserved = kind === "task" ? isBuiltInTask : (name: string): boolean => name === FOREGROUND;
    const declared = entries.filter((entry) => entry.kind === kind && !isReserved(entry.name));
    const known = new Set(declared.map((entry) => entry.name));
    requests.forEach(({ [kind]: name }, index) => {
      if (name === undefined || known.has(name)) return;
      throw new SignalboxError("invalid", `${fieldName(index, kind)}: ${describeUnknown(kind, name, known)}`);
    });
  }

  return transaction(sql, async (tx) => {
    const ids = await enqueueJobs(tx, requests, payloads);
    const tasks = [...new Set(requests.map((request) => request.task))];
    const { added, replaced } = await countAdded(tx, requests, ids);
    const keysInUse = added < ids.length && {
      message: `Added ${counted(added, "job")} and replaced ${replaced}. Not stored, since the key is in use: ${ids.length - added - replaced}.`,
      added,
      replaced,
    };
    const batch = { jobs: ids.length, tasks: tasks.slice(0, 20), firstId: ids[0] };
    if (ids.length === 1) await audit(tx, { target: ids[0], detail: { ...keysInUse, task: tasks[0] } });
    else await audit(tx, { detail: { ...keysInUse, ...batch } });
    return { ids, added, replaced };
  });
}
