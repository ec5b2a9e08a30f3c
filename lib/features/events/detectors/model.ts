import type { Runbook } from "../../findings/model/runbook-entry";

export const runbook = {
  "buffer-lag": {
    position: 100,
    title: "Buffer lag",
    meaning:
      "Tracking events take longer to appear than the config intends, or a collector is dropping them.",
    steps: [
      "If an operator has lengthened the intervals, restore the config's settings. If the delay is wanted, put it in the config.",
      "If a flush fails or staged events are not moved, look for a lock on the event tables, or a slow database.",
      "If the buffers are full, add buffers or track less. Dropped events cannot be had back.",
    ],
    guardRemedies: ["reset-event-settings", "add-buffers", "flush-events"],
  },
} as const satisfies Runbook;
