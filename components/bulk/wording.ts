import type { BulkAction, BulkTargetName } from "@/lib/model/api/bulk";
import { plural } from "../ui/format";

export const VERBS: Record<BulkAction, { do: string; doing: string; done: string }> = {
  kill: { do: "Kill", doing: "Killing", done: "Killed" },
  cancel: { do: "Cancel", doing: "Cancelling", done: "Cancelled" },
  rerun: { do: "Rerun", doing: "Rerunning", done: "Reran" },
  retry: { do: "Retry", doing: "Retrying", done: "Retried" },
  "give-up": { do: "Give up", doing: "Giving up", done: "Gave up" },
};

const JOB_NOUNS: Partial<Record<BulkAction, string>> = { kill: "running job", cancel: "trigger" };

/** "8 running jobs", "12 triggers", "1 delivery". */
export function countRows(count: number, target: BulkTargetName, action: BulkAction): string {
  return target === "deliveries"
    ? plural(count, "delivery", "deliveries")
    : plural(count, JOB_NOUNS[action] ?? "job");
}

export const CONSEQUENCES: Record<BulkAction, string> = {
  kill: "Each handler is ended at once and its database locks are freed. Its stack and log are kept, and it is not retried unless someone reruns it.",
  cancel: "They will not run. They stay in History, from where they can be rerun.",
  rerun: "Each runs again with the same input, and repeats any side effects that it had.",
  retry: "Each is sent now, ahead of its next retry. If that fails, the retries go on.",
  "give-up":
    "Nothing more is sent, and no finding is raised. Each stays on record as failed, with its report, and can be rerun.",
};

export const DELIVERY_RERUN =
  "Each keeps its due time and goes to its subscription's present destination. A report that was rendered is sent as it is, to those who lack it.";
