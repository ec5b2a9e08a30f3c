import { defineTask } from "signalbox";
import type { IncidentChange } from "../incident";

const URGENT = /checkout|payroll|outage/i;

/** A `before` rule: what it returns is stored, and what it throws goes back to whoever is reporting. */
export const triageIncident = defineTask({
  name: "triage-incident",
  timeout: "10s",
  run({ new: incident }: IncidentChange) {
    const title = incident.title.trim();
    if (title === "") throw new Error("Say what is wrong: an incident needs a title");
    return { title, priority: URGENT.test(title) ? 1 : incident.priority };
  },
});
