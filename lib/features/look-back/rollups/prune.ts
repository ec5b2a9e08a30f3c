import type { Queryable } from "../../../../db/connection";
import { TIERS } from "./tiers";

const SAMPLES_KEEP_MS = 7 * 86_400_000;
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
  return more;
}
