import type { Runbook } from "../../findings/model/runbook-entry";

export const runbook = {
  "undo-failed": {
    position: 75,
    title: "Undo failed",
    meaning:
      "A job has ended, and the undo of one of its finished steps has failed through all its retries, was stopped, or is no longer reached by the handler. What that step did still stands, such as a charge.",
    steps: [
      "Open the job. Its steps show which were undone, and the error of each undo that failed.",
      "If the undo threw, mend the code or what it calls, and retry the undo. Only the steps that were not undone are tried.",
      "If a deploy has removed or renamed the step, or put a new step before it, deploy code that reaches it again and retry. A replay runs no new step.",
      "Or undo it by hand, and mark it as settled. A rerun of the job settles it too, and keeps the step.",
    ],
    guardRemedies: ["retry-undo"],
  },
} satisfies Runbook;
