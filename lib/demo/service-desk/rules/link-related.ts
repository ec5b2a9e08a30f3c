import { defineTask } from "signalbox";
import type { IncidentChange } from "../incident";

/** The fault of the drill "Stuck rule". */
export const linkRelated = defineTask({
  name: "link-related",
  retries: 0,
  timeout: "5m",
  async run({ new: incident }: IncidentChange, ctx) {
    const rows = await ctx.sql`select number from incident where problem = ${incident.problem}`;
    const related = { next: (): unknown => rows.pop() };

    // `related.next()` was meant: without its parentheses, it is always true.
    while (related.next) {
      ctx.log("Testing");
    }
    return { problem: incident.problem };
  },
});
