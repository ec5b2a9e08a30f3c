import { stringify } from "csv-stringify/sync";
import { defineTask } from "signalbox";

export const backlogReport = defineTask({
  name: "backlog-report",
  queue: "reports",
  async run({ team = null }: { team?: string | null }, ctx) {
    const columns = ["number", "priority", "team", "title"];
    const open = await ctx.sql`
      select ${ctx.sql(columns)} from incident
      where state in ('new', 'assigned') and (${team}::text is null or team = ${team}) order by priority, id`;
    return {
      filename: "backlog.csv",
      contentType: "text/csv",
      body: stringify([...open], { header: true, columns }),
    };
  },
});

export const slaReport = defineTask({
  name: "sla-report",
  queue: "reports",
  async run(_params: unknown, ctx) {
    const teams = await ctx.sql`
      select team, count(*)::int as incidents, count(*) filter (where breached)::int as breached
      from incident where team is not null group by team order by team`;
    return { asOf: ctx.delivery?.dueAt, teams };
  },
});
