import { defineTask } from "signalbox";
import type { IncidentChange } from "../incident";

/** The fault of the drill "Slow rule". */
export const syncAsset = defineTask({
  name: "sync-asset",
  retries: 0,
  async run({ new: incident }: IncidentChange, ctx) {
    ctx.progress(10, `Waiting for the register to index ${incident.asset}`);
    // One second was meant.
    await ctx.sleep("1000s");
    const open = await ctx.sql`select from incident where asset = ${incident.asset} and state <> 'closed'`;
    return { asset: incident.asset, openIncidents: open.length };
  },
});
