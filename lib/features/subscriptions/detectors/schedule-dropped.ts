import { sql as raw } from "drizzle-orm";
import { orm } from "../../../../db/orm";
import { subscription as s } from "../../../../db/schema/subscriptions";
import { consoleUrl } from "../../../model/api/url";
import { pick } from "../../../model/pick";
import type { Detector } from "../../findings";
import { IS_DROPPED } from "../saving/dropped-schedules";

const MOST = 50;

export const scheduleDropped: Detector = {
  kind: "schedule-dropped",
  order: 120,
  everyPasses: 2,
  async detect({ sql }) {
    const columns = pick(s, ["id", "name", "task", "cron", "timezone"]);
    const last = raw`(select max(due_at) from signalbox.delivery d where d.subscription_id = subscription.id)`;
    const dropped = await orm(sql)
      .select({ ...columns, lastDueAt: last.mapWith(s.nextDueAt) })
      .from(s)
      .where(raw.raw(IS_DROPPED))
      .orderBy(s.id)
      .limit(MOST);
    return dropped.map(({ id, name, task, cron, timezone, lastDueAt }) => ({
      cause: `schedule-dropped:${name}`,
      severity: "warning",
      subject: { type: "subscription", name },
      summary: `No live node has schedule ${name} in its config, so it no longer runs task ${task}.`,
      evidence: {
        facts: [
          { label: "Schedule", value: `${cron} (${timezone})`, format: "code" },
          ...(lastDueAt
            ? [{ label: "Last due", value: lastDueAt.toISOString(), format: "time" } as const]
            : []),
        ],
        links: [{ label: "The schedule", href: consoleUrl("/subscriptions", { query: { ids: id } }) }],
      },
      remedies: [
        {
          id: "restore-schedule",
          label: "Put it back in the config",
          preview: "If it was dropped by mistake, deploy it again, or start the node that has it.",
        },
        {
          id: "remove-schedule",
          label: "Remove the schedule",
          preview: `Delete schedule ${name}. Its past deliveries stay. A node that has it in its config would add it again.`,
          destructive: true,
          steps: [{ do: "remove-schedule", id }],
        },
      ],
    }));
  },
};
