import { defineTask } from "signalbox";
import type { IncidentChange } from "../incident";

/** The fault of the drill "Slow sync rule". */
export const checkLicence = defineTask({
  name: "check-licence",
  async run({ new: incident }: IncidentChange, ctx) {
    ctx.log(`Asking the vendor whether ${ctx.actor} has a seat left, for ${incident.number}`);
    // One second was meant, and even that is long to keep someone waiting.
    await ctx.sleep("1000s");
    await ctx.sql`update incident set priority = 4 where id = ${incident.id}`;
  },
});
