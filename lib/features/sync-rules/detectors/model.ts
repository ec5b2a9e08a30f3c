import type { Runbook } from "../../findings/model/runbook-entry";

export const runbook = {
  "semaphores-exhausted": {
    position: 50,
    title: "Semaphores exhausted",
    blamesRunningJobs: true,
    meaning:
      "Writes that run sync rules hold every semaphore, so all other such writes queue, and their callers wait.",
    steps: [
      "Deactivate the rule that holds them and kill its writes. They roll back, and their callers get an error.",
      "Make the rule quick, or make it async, before you activate it again.",
      "If the rules are quick and the writes many, add semaphores. Each needs a database connection.",
    ],
    guardRemedies: ["deactivate-rule", "kill-jobs", "end-session", "kill-holder", "add-workers"],
  },
} as const satisfies Runbook;
