import { readTaskExpectations } from "../../features/expectations";
import { publishSchedules } from "../../features/subscriptions";
import { scheduleSchema } from "../../features/subscriptions/model/config";
import type { Drill } from "./drill";
import { refusePaused } from "./prepare";

export const NIGHTLY_LOAD = "nightly-load";
const SCHEDULE = scheduleSchema.parse({ name: "Nightly load", cron: "0 2 * * *", task: NIGHTLY_LOAD });

export const lostSchedule: Drill = {
  name: "lost-schedule",
  title: "Lost schedule",
  summary: "The last deploy left out the schedule of the nightly load. This skips to the morning after.",
  watch:
    "Nothing fails and nothing waits. The finding names the task, the schedule and the release that dropped it.",
  cure: "Run it now from its finding. The lasting cure is to put the schedule back in the config.",
  view: { label: "Subscriptions", path: `/subscriptions?task=${NIGHTLY_LOAD}` },
  // The running config truly lacks the schedule. This stores what the release before it would have left.
  async start(context): Promise<void> {
    const { sql } = context;
    await refusePaused(context, { task: [NIGHTLY_LOAD], queue: ["default"] });
    await publishSchedules(sql, [SCHEDULE]);
    await sql`
      insert into signalbox.deploy (id, code_version, at)
      select 0, 'earlier', min(at) - interval '7 days' from signalbox.deploy on conflict do nothing`;
    await sql`
      update signalbox.expectation
      set counts_from = now() - interval '7 days', met_at = now() - interval '28 hours', searched_to = now()
      where kind = 'task' and name = ${NIGHTLY_LOAD}`;
  },
  status: async ({ sql }) =>
    (await readTaskExpectations(sql)).get(NIGHTLY_LOAD)?.state === "overdue"
      ? "Last night's load has not run"
      : null,
};
