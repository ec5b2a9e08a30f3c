import type { Queryable } from "../../../db/connection";
import { keyInUse, readState, rerunJobs, type Rerun } from "../../engine/store";
import { SignalboxError } from "../../model/errors";
import { WRITE_TASK } from "../../model/sync";
import { sentPayload, split, stringEnd, withoutWhitespace } from "../../server/http/sent-json";
import { restoreRedacted } from "../../server/redaction/restore";

interface Finished {
  payload: string;
  task: string;
  delivery: boolean;
  item: boolean;
}

function whyNotEditable({ task, delivery, item }: Finished): string | undefined {
  if (task === WRITE_TASK) return "is a write with sync rules. Only its caller can repeat it";
  if (delivery) return "belongs to a delivery. Edit its subscription's params instead";
  if (item) return "is a work item, whose payload comes from its fan-out. Rerun it as it is";
  return undefined;
}

function membersOf(object: string): Map<string, string> {
  return new Map(
    split(object).parts.map((part) => {
      const end = stringEnd(part, 0);
      return [JSON.parse(part.slice(0, end)) as string, part.slice(end)];
    }),
  );
}

/** The top-level keys that differ. The audit log takes these, since the values may be secrets. */
function editedKeys(before: string, after: string): string[] {
  if (!before.startsWith("{") || !after.startsWith("{")) return [];
  const old = membersOf(before);
  const fresh = membersOf(after);
  return [...new Set([...old.keys(), ...fresh.keys()])]
    .filter((key) => old.get(key) !== fresh.get(key))
    .slice(0, 20)
    .map((key) => key.slice(0, 100));
}

/** Reruns a finished job with another payload, given as JSON text. Call it in a transaction. */
export async function rerunEdited(
  tx: Queryable,
  id: string,
  edited: string,
): Promise<Rerun & { editedKeys: string[] }> {
  const [job] = await tx<Finished[]>`
    select payload::text, task, delivery_id is not null as delivery,
      exists (
        select from signalbox.fan_out f join signalbox.work_item w on w.fan_out_id = f.id
        where f.job_id = h.parent_id and w.job_id = h.id) as item
    from signalbox.job_history h where id = ${id}::int8`;
  const why = job
    ? whyNotEditable(job)
    : `is ${await readState(tx, id)}, and only a finished job can be rerun`;
  if (!job || why) throw new SignalboxError("conflict", `Job ${id} ${why}.`);

  const stored = withoutWhitespace(job.payload);
  // The values that were put back count towards the limits too.
  const payload =
    sentPayload(`{"payload":${await restoreRedacted(tx, edited, stored, "payload")}}`) ?? edited;
  const rerun = (await rerunJobs(tx, [id], { payload })).get(id);
  if (!rerun) throw new SignalboxError("conflict", `Job ${id} has just expired.`);
  if (rerun.keyInUse) throw keyInUse(id, rerun.id);

  // The second click of a double click finds its own edit under way. Any other job would drop the edit unseen.
  const same =
    rerun.created ||
    (await tx`select from signalbox.job where id = ${rerun.id}::int8 and payload::text = ${payload}`).length >
      0;
  if (!same) {
    throw new SignalboxError(
      "conflict",
      `Job ${rerun.id} already stands for job ${id}, with another payload. Cancel it or let it finish first.`,
    );
  }
  return { ...rerun, editedKeys: editedKeys(stored, payload) };
}
