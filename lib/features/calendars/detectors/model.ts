import type { Runbook } from "../../findings/model/runbook-entry";

export const runbook = {
  "calendar-running-out": {
    position: 95,
    title: "Calendar running out",
    meaning:
      "Subscriptions use a calendar whose last year of holidays is over, or ends within 60 days. They keep running, and treat later holidays as working days.",
    steps: [
      "Add the next year's holidays, in the config or under Reports, by typing them or from a newer .ics file.",
      "If it needs no more holidays, empty its list. A calendar that has only a weekend never runs out.",
    ],
    guardRemedies: [],
  },
} as const satisfies Runbook;
