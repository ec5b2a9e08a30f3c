import type { Sql } from "../../../db/connection";
import { remarksOn, type Checks, type Remark } from "../../cli/toolkit/checks";
import { counted } from "../../model/text/words";
import { newScheduleFaults, type Schedule } from "./model/cron/cron";
import { zoneReadAs } from "./model/timezone-problem";
import { describeCron } from "./scheduling/describe-schedule";

/** Stored schedules that would be refused if they were new. They run on as they did, so these are warnings. */
async function checkSchedules(sql: Sql): Promise<Remark[]> {
  const stored = await sql<(Schedule & { name: string; declared: boolean })[]>`
    select name, declared, cron, timezone from signalbox.subscription order by name, declared`;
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
