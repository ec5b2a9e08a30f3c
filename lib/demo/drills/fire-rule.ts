import { readRuleImpact } from "../../features/rules";
import type { Drill } from "./drill";
import { reactivateRule, refusePaused } from "./prepare";

/** Eight for the workers, and twelve to wait. */
const RECORDS = 20;

/** The working parts of a drill that fires a rule by changing a column of twenty incidents. */
export function fireRule(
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
