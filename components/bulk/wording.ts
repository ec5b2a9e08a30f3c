import type { BulkAction } from "@/lib/server/bulk/model/api";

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

export const STEPS_RERUN =
  "Each runs again with the same input, and repeats its side effects, but for those of the steps that it keeps.";
