import { readRuleImpact } from "../../features/rules";
import type { Drill } from "./drill";
import { reactivateRule, refusePaused } from "./prepare";

/** Eight for the workers, and twelve to wait. */
const RECORDS = 20;

/** The working parts of a drill that fires a rule by changing a column of twenty incidents. */
function fireRule(
  rule: string,
  task: string,
  column: string,
  prefix: string,
): Pick<Drill, "start" | "status"> {
  return {
    async start(context): Promise<void> {
      const { sql } = context;
      await refusePaused(context, { task: [task], queue: ["default"] });
      await reactivateRule(context, rule);
      // The triggers that the last cure held are running again, and count towards the twenty.
      const { running, waiting } = await readRuleImpact(sql, rule);
      const records = Math.max(0, RECORDS - running - waiting);
      // The transaction's id makes the value a new one each time.
      await sql`
        update incident set ${sql(column)} = ${prefix}::text || pg_current_xact_id()::text
        where id in (select id from incident order by id desc limit ${records}::integer for update skip locked)`;
    },
    async status({ sql }): Promise<string | null> {
      const { running, waiting, held } = await readRuleImpact(sql, rule);
      return running + waiting > held ? `${running} running, ${waiting} waiting` : null;
    },
  };
}

export const slowRule: Drill = {
  name: "slow-rule",
  title: "Slow rule",
  summary: "The rule “Sync asset register” sleeps for 1,000 s, and 20 incidents change.",
  watch:
    "It takes all 8 workers, 12 triggers wait, and their age climbs. Mail and SLA jobs go on, on burst workers.",
  cure: "Its finding shows the line that it waits on. Deactivate the rule there: its running jobs are killed, and its triggers are held.",
  view: { label: "Workers", path: "/workers" },
  ...fireRule("Sync asset register", "sync-asset", "asset", "CI"),
};

export const stuckRule: Drill = {
  name: "stuck-rule",
  title: "Stuck rule",
  summary: "The rule “Link related incidents” loops and logs for ever, and 20 incidents change.",
  watch:
    "8 workers spin, using real CPU, and 12 triggers wait. A job's live stack marks the loop in its source.",
  cure: "Its finding shows the loop. Deactivate the rule there, which holds its triggers. Each killed job keeps its stack and log.",
  view: { label: "Transactions", path: "/transactions" },
  ...fireRule("Link related incidents", "link-related", "problem", "PRB"),
};
