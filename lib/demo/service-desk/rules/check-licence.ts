import { defineTask } from "signalbox";
import type { IncidentChange } from "../incident";

/** The fault of the drill "Slow sync rule". */
export const checkLicence = defineTask({
  name: "check-licence",
  async run({ new: incident }: IncidentChange, ctx) {
    ctx.progress(`Asking the vendor for a seat for ${ctx.actor}`);
    // One second was meant.
    await ctx.sleep("1000s");
    await ctx.sql`update incident set priority = 4 where id = ${incident.id}`;
  },
});
