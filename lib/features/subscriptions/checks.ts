import type { Sql } from "../../../db/connection";
import { orm } from "../../../db/orm";
import { subscription as s } from "../../../db/schema/subscriptions";
import { remarksOn, type Checks, type Remark } from "../../cli/toolkit/checks";
import { pick } from "../../model/pick";
import { zoneReadAs } from "../../model/text/timezone-problem";
import { counted } from "../../model/text/words";
import { newScheduleFaults } from "./model/cron/cron";
import { describeCron } from "./scheduling/describe-schedule";

/** Stored schedules that would be refused if they were new. They run on as they did, so these are warnings. */
async function checkSchedules(sql: Sql): Promise<Remark[]> {
  const columns = pick(s, ["name", "declared", "cron", "timezone"]);
  const stored = await orm(sql).select(columns).from(s).orderBy(s.name, s.declared);
  const warnings = stored.flatMap(({ name, declared, cron, timezone }) => {
    const faults = newScheduleFaults({ cron, timezone });
    if (!faults.cron && !faults.timezone) return [];
    const causes = [faults.cron && `"${cron}" ${faults.cron}.`, faults.timezone].filter(Boolean).join(" ");
    const runs = `${describeCron(cron)}, on the clocks of ${zoneReadAs(timezone) ?? timezone}`;
    const subject = declared
      ? `The config's schedule "${name}"`
      : `The schedule of the subscription "${name}"`;
    return `${subject} would now be refused. ${causes} Until you change it, it keeps its runs: ${runs}.`;
  });
  return remarksOn("schedules", { warnings });
}

export const checks: Checks = {
  count: ({ schedules }) => counted(schedules.length, "schedule"),
  stored: checkSchedules,
};
