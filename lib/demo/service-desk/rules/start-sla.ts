import { defineTask } from "signalbox";
import type { IncidentChange } from "../incident";
import { checkSla } from "../tasks/check-sla";

// This desk works in seconds where a real one has hours.
const SECONDS_PER_PRIORITY = 40;

export const startSla = defineTask({
  name: "start-sla",
  queue: "sla",
  async run({ new: incident }: IncidentChange, ctx) {
    const dueAt = new Date(Date.parse(incident.opened_at) + incident.priority * SECONDS_PER_PRIORITY * 1000);
    await ctx.sql`update incident set sla_due_at = ${dueAt} where id = ${incident.id}`;
    // A change of priority moves the check that is already waiting.
    await ctx.enqueue(
      checkSla,
      { id: incident.id },
      { runAt: dueAt, key: incident.number, keyMode: "replace" },
    );
    return { dueAt };
  },
});
