import { defineTask } from "signalbox";
import type { IncidentChange } from "../incident";
import { onCallFor } from "../rota";

const TEAM_BY_CATEGORY: Record<string, string> = {
  network: "Network",
  hardware: "Workplace",
  access: "Identity",
  database: "Databases",
};

export const assignIncident = defineTask({
  name: "assign-incident",
  async run({ new: incident }: IncidentChange, ctx) {
    const team = TEAM_BY_CATEGORY[incident.category] ?? "Applications";
    const onCall = await onCallFor(team, ctx.signal);
    ctx.log(`${incident.number} goes to ${team}, reached at ${onCall}`);
    await ctx.sql`update incident set team = ${team}, state = 'assigned' where id = ${incident.id} and state = 'new'`;
    ctx.track("incident.assigned", { number: incident.number, team, priority: incident.priority });
    return { team, onCall };
  },
});
