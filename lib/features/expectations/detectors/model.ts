import type { Runbook } from "../../findings/model/runbook-entry";

export const runbook = {
  "did-not-run": {
    position: 65,
    title: "Did not run",
    meaning:
      "A task has not completed a job as often as its expect says, a check-in is late or has failed, or a schedule has left the config.",
    steps: [
      "If no job was enqueued, look at what should do that: the schedule, the rule or your application. Run it now to make up for the miss.",
      "If a deploy dropped the schedule by mistake, put it back in the config, and backfill what it missed. If it has left for good, remove it.",
      "If its job waits or still runs, the finding says on what. If it fails, mend the marked line, then retry or rerun it.",
      "For a check-in, look where the work runs. The next one that is ok closes the finding.",
      "If this run is not needed, skip it, and the next is expected as usual. If it is often a little late, give its expect a grace.",
    ],
    guardRemedies: ["run-now", "skip-run"],
  },
} as const satisfies Runbook;
