import type { Fragment } from "postgres";
import type { Queryable } from "../../../../db/connection";
import type { subscription } from "../../../../db/schema/subscriptions";
import { readLastDeploy } from "../../../config/deploys";
import { GRACE_MS } from "../model/input";
import { IS_DROPPED, noteDroppedSchedules } from "./dropped-schedules";

const MOST_DROPPED = 25;

type Stored = Pick<
  typeof subscription.$inferSelect,
  "id" | "name" | "task" | "cron" | "timezone" | "pausedBy" | "problem" | "nextDueAt" | "droppedAt"
> & {
  lastDueAt: Date | null;
  /** It is due, and a node that has it would run it now. */
  catchesUp: boolean;
};

/** One of the config's schedules. */
export interface DeclaredSchedule extends Stored {
  /** Set if no live node has it. It names the release if a deploy did that. */
  dropped?: { at: Date; release?: string };
}

function readStored(sql: Queryable, where: Fragment, limit: number | null): Promise<Stored[]> {
  return sql<Stored[]>`
    select id, name, task, cron, timezone, paused_by as "pausedBy", problem, next_due_at as "nextDueAt", dropped_at as "droppedAt",
      (select max(due_at) from signalbox.delivery d where d.subscription_id = subscription.id) as "lastDueAt",
      (next_due_at <= now() and (catch_up <> 'none' or next_due_at > now() - ${GRACE_MS}::int * interval '1 millisecond'))
        is true as "catchesUp"
    from signalbox.subscription where declared and ${where} order by id limit ${limit}::int`;
}

export function readSchedulesOf(sql: Queryable, tasks: readonly string[]): Promise<DeclaredSchedule[]> {
  return readStored(sql, sql`task = any (${tasks}::text[])`, null);
}

/** The last deploy before it was missed, unless that or another application's has the schedule, and its node has only gone. */
async function findRelease(sql: Queryable, { name, droppedAt }: Stored): Promise<string | undefined> {
  const deploy = await readLastDeploy(sql, droppedAt ?? undefined);
  if (!deploy || deploy.first) return;
  const [stillHas] = await sql`
    select from signalbox.node
    where coalesce(release, code_version) = ${deploy.release} and started_at >= ${deploy.at}::timestamptz
      and declares -> 'schedules' ? ${name}::text
    union all
    select from signalbox.application where 'schedule ' || ${name}::text = any (names) limit 1`;
  return stillHas ? undefined : deploy.release;
}

/** With `flag`, any that is new is flagged at once, so that a later deploy is not taken for the one that dropped it. */
export async function readDroppedSchedules(
  sql: Queryable,
  { flag }: { flag: boolean },
): Promise<DeclaredSchedule[]> {
  const rows = await readStored(sql, sql.unsafe(IS_DROPPED), MOST_DROPPED);
  if (flag && rows.some(({ droppedAt }) => !droppedAt)) await noteDroppedSchedules(sql);
  const schedules: DeclaredSchedule[] = [];
  for (const row of rows)
    schedules.push({
      ...row,
      dropped: { at: row.droppedAt ?? new Date(), release: await findRelease(sql, row) },
    });
  return schedules;
}
