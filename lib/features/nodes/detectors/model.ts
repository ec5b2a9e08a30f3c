import type { Runbook } from "../../findings/model/runbook-entry";

export const runbook = {
  "node-lost": {
    position: 110,
    title: "Node lost",
    meaning:
      "A node stopped renewing its lease without shutting down: it crashed, was killed, or cannot reach the database. Any live node rescues its jobs.",
    steps: [
      "Look on its host for the cause: the process's log, the memory limit, the network.",
      "Start it again. The finding closes when it is back, or when a new node has taken its place.",
      "If it is gone for good, dismiss it.",
    ],
    guardRemedies: ["dismiss-node"],
  },
  "no-node": {
    position: 120,
    title: "No node",
    meaning:
      "Jobs are due that no node can run: none is running, none has their task or queue in its config, or a pool's workers fail to start.",
    steps: [
      "If no node is running, start one with signalbox worker.",
      "If the task is new, deploy the code that declares it. If its name is misspelt or it was removed, cancel the jobs.",
      "If workers fail to start, the finding shows their error. Mend it, then restart the node's workers.",
    ],
    guardRemedies: ["cancel-jobs", "restart-workers"],
  },
} as const satisfies Runbook;
