import type { Queryable } from "../../../../db/connection";
import { hasJobs, selectJobs, type Rerun } from "../../../engine/store";
import { SignalboxError } from "../../../model/errors";
import { members, sentPayload, withoutWhitespace } from "../../../server/http/sent-json";
import { restoreRedacted } from "../../../server/redaction/restore";
import { notesOn, requireFinished, type Reruns } from "./part";
import { rerunAsCopy } from "./rerun";

function membersOf(object: string): Map<string, string> {
  return new Map(members(object).map(({ name, value }) => [name, value]));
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
  parts: readonly Reruns[],
  id: string,
  edited: string,
): Promise<Rerun & { editedKeys: string[] }> {
  const { notEditable } = await notesOn(tx, parts, await requireFinished(tx, id));
  if (notEditable) throw new SignalboxError("conflict", `Job ${id} ${notEditable}.`);

  const finished = selectJobs(tx, { state: "finished", id });
  const [job] = await tx<{ payload: string }[]>`select payload::text from (${finished}) j`;
  const stored = withoutWhitespace(job?.payload ?? "null");
  // The values that were put back count towards the limits too.
  const payload =
    sentPayload(`{"payload":${await restoreRedacted(tx, edited, stored, "payload")}}`) ?? edited;
  const rerun = await rerunAsCopy(tx, id, payload);

  // The second click of a double click finds its own edit under way. Any other job would drop the edit unseen.
  const same = { state: "live", id: rerun.id, where: tx`j.payload::text = ${payload}` } as const;
  if (!rerun.created && !(await hasJobs(tx, same))) {
    const why = `Job ${rerun.id} already stands for job ${id}, with another payload.`;
    throw new SignalboxError("conflict", `${why} Cancel it or let it finish first.`);
  }
  return { ...rerun, editedKeys: editedKeys(stored, payload) };
}
