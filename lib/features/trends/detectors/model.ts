import type { Runbook } from "../../findings/model/runbook-entry";

export const runbook = {
  "slower-than-usual": {
    position: 62,
    title: "Slower than usual",
    meaning:
      "A task's jobs take several times as long as in the past week, and have done so for minutes. The finding names the host, statement or line that takes the extra time, and a release that came just before.",
    steps: [
      "If it began with a release, compare that with the one before on the task's page, and roll it back.",
      "If a host or a statement is named, the fault is there. The finding closes by itself once that has recovered.",
      "If jobs pile up meanwhile, give them more room, or pause the task to spare what it calls.",
      "If the task is meant to take this long now, accept it as usual.",
    ],
    guardRemedies: ["pause-task", "add-workers", "raise-limit"],
  },
  "memory-growth": {
    position: 64,
    title: "Memory growth",
    meaning:
      "Workers keep more memory with each job of one task, and it does not level off. Each is replaced at its limit, but all of them together may fill their host first.",
    steps: [
      "Contain the leak. Its workers are then replaced early, between jobs, and the task goes on.",
      "Look for what outlives a job: a list, map or cache outside the handler, a listener, a timer or a native handle.",
      "Deploy the fix, and lift the task's maxGrowthMb. If it is a cache that needs the room, raise workerMemoryMb.",
    ],
    guardRemedies: ["limit-growth", "pause-task", "restart-workers"],
  },
  "falling-behind": {
    position: 35,
    title: "Falling behind",
    meaning:
      "Jobs have come faster than they end for the whole trend window, so their backlog keeps growing. A batch that is being worked off is not falling behind.",
    steps: [
      "If the jobs only wait, as on requests, switch io on, so that hundreds share a process.",
      "If a limit holds them, raise it, provided that whatever they call can take more.",
      "If they compute, add workers while the hosts have idle cores, and then nodes.",
      "Make the same change in the config. If more jobs come than were meant to, see on the task's page what enqueues them.",
    ],
    guardRemedies: ["switch-to-io", "raise-limit", "add-workers"],
  },
} as const satisfies Runbook;
