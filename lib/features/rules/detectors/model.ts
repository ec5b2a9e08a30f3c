import type { Runbook } from "../../findings/model/runbook-entry";

export const runbook = {
  "rule-broken": {
    position: 150,
    title: "Broken rule",
    meaning:
      "Some writes do not fire a rule, or did not: its table was replaced, its trigger was disabled, replicated rows cannot fire it, or its condition throws. Or its table has changed, or no live node declares it. Writes to its table still succeed.",
    steps: [
      "Nodes put a trigger back by themselves. If they cannot, the finding says why. For replicated rows, it gives the statement that the table's owner must run.",
      "If the condition throws, or the table or a selected column has another name, correct the config and deploy.",
      "Writes that were made in the gap got no job. Enqueue those yourself, and dismiss the gap.",
      "If the rule has left the config for good, remove it.",
    ],
    guardRemedies: ["repair-rule", "remove-rule", "deactivate-rule", "discard-rule"],
  },
} as const satisfies Runbook;
