import { defineTask } from "signalbox";

export const closeStale = defineTask({
  name: "close-stale",
  async run(_payload: unknown, ctx) {
    const { count } = await ctx.sql`
      update incident set state = 'closed' where state = 'resolved' and resolved_at < now() - interval '5 minutes'`;
    return { closed: count };
  },
});
