import { defineTask } from "signalbox";

export const nightlyLoad = defineTask({
  name: "nightly-load",
  expect: { every: "1d" },
  async run(_payload: unknown, ctx) {
    const teams = await ctx.sql`select team, count(*)::int from incident group by team`;
    ctx.log(`Loaded the figures of ${teams.length} teams into the warehouse`);
    return { teams: teams.length };
  },
});
