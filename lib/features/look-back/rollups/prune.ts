import type { Queryable } from "../../../../db/connection";
import { TIERS } from "./tiers";

const SAMPLES_KEEP_MS = 7 * 86_400_000;
/** Of each task. */
export const RELEASES_KEPT = 10;
const NAMES_KEPT = 20_000;
const BATCH = 5000;

/** Deletes a batch of what each tier has outlived, and says whether there is more. */
export async function pruneRollups(sql: Queryable): Promise<boolean> {
  const parts = [
    { table: "queue_sample", tier: sql`true`, keepMs: SAMPLES_KEEP_MS },
    ...["task_rollup", "queue_rollup"].flatMap((table) =>
      TIERS.map(({ seconds, keepMs }) => ({ table, tier: sql`seconds = ${seconds}::int`, keepMs })),
    ),
  ];
  let more = false;
  for (const { table, tier, keepMs } of parts) {
    const { count } = await sql`
      delete from signalbox.${sql(table)} where ctid = any (array(
        select ctid from signalbox.${sql(table)} where ${tier} and at < now() - ${keepMs}::float8 * interval '1 ms'
        order by at limit ${BATCH}::int for update skip locked))`;
    more ||= count === BATCH;
  }
  await sql`
    delete from signalbox.task_release where (task, release) in (
      select task, release from (
        select task, release, row_number() over (partition by task order by last_at desc) as nth from signalbox.task_release) ranked
      where nth > ${RELEASES_KEPT}::int)`;
  await sql`
    delete from signalbox.time_name where key in (
      select key from signalbox.time_name order by seen_at desc offset ${NAMES_KEPT}::int)`;
  return more;
}
