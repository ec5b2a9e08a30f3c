import { cameLater, hasDone, sentences, type Effect, type Verb } from "../../../model/text/effects";
import { counted, formatCount } from "../../../model/text/words";
import type { Bulk, BulkAction, BulkPreview, BulkTargetName } from "./api";

interface Kind {
  target: BulkTargetName;
  action: BulkAction;
  /** The console calls a waiting job a trigger, and the command line does not. */
  plainNouns?: boolean;
}

export const BULK_DOING: Record<BulkAction, string> = {
  kill: "Killing",
  cancel: "Cancelling",
  rerun: "Rerunning",
  retry: "Retrying",
  "give-up": "Giving up",
};

const JOB_NOUNS: Partial<Record<BulkAction, string>> = { kill: "running job", cancel: "trigger" };

export function bulkNoun({ target, action, plainNouns }: Kind): string {
  return target === "deliveries" ? "delivery" : (!plainNouns && JOB_NOUNS[action]) || "job";
}

export function bulkVerb({ action }: Kind): Verb {
  return action === "give-up" ? "give up" : action;
}

export function bulkEffects(kind: Kind, rows: number, workItems = 0): Effect[] {
  return [
    [bulkVerb(kind), rows, bulkNoun(kind)],
    ["kill", workItems, "running child job"],
  ];
}

/** "Skips 4 of the 9 that match. Already rerun: 3. Subscription deleted: 1." */
export function skipsPreview({ total, skipped, skips }: BulkPreview): string {
  if (skipped === 0) return "";
  return sentences(
    `Skips ${formatCount(skipped)} of the ${formatCount(total)} that match`,
    ...skips.map(({ reason, count }) => `${reason}: ${formatCount(count)}`),
  );
}

export function bulkReceipt(bulk: Omit<Bulk, "message"> & Kind): string {
  const { state, total, done, skipped, later, workItems, error } = bulk;
  const untouched = formatCount(Math.max(0, total - done - skipped));
  return sentences(
    hasDone(bulkEffects(bulk, done, workItems)) ||
      (state === "running" ? "Nothing is done yet" : `No ${bulkNoun(bulk)} was touched`),
    skipped > 0 &&
      `Skipped ${counted(skipped, bulkNoun({ ...bulk, plainNouns: true }))} that the action did not fit, or no longer did`,
    cameLater(later),
    state === "stopped" && `Stopped with ${untouched} untouched`,
    state === "stopped" && (error ?? ""),
  );
}
