import { transaction, type Queryable } from "../../../../db/connection";
import { tryLock } from "../../../../db/locks";
import { TASK_STAT_SECONDS, type taskStat } from "../../../../db/schema/rollups";
import { groupBy } from "../../../model/group-by";
import { pick } from "../../../model/pick";
import { addTally, emptyTally, sumTallies, type Tally } from "../../../model/tally";
import { addExcluded, tallyColumns, tallyOf, tallyRows } from "./fragments";
import { foldPeaks } from "./peaks";
import { TIERS } from "./tiers";

const BATCH = 2000;
/** A node has nearly always written a row for the last time by then, so most are folded once. */
const SETTLED_SECONDS = TASK_STAT_SECONDS + 2;

type FoldedRow = Pick<
  typeof taskStat.$inferSelect,
  "at" | "queue" | "task" | "rule" | "release" | "foldedPart"
> & {
  tally: Tally;
};

/** True for one transaction at a time. Two would only wait for each other's rows in the tiers. */
export function tryFoldLock(tx: Queryable): Promise<boolean> {
  return tryLock(tx, "fold");
}

/**
 * Adds what is new in `task_stat` to every tier, the totals and the releases, and says whether there is more. It goes by a mark
 * on each row, set in the same transaction, so a row counts once however late it comes and however many fold.
 */
export async function foldStats(sql: Queryable): Promise<boolean> {
  const due = sql`not folded and at < now() - ${SETTLED_SECONDS}::int * interval '1 second'`;
  const [any] = await sql`select from signalbox.task_stat where ${due} order by at limit 1`;
  if (!any) return false;

  return transaction(sql, async (tx) => {
    if (!(await tryFoldLock(tx))) return false;
    const taken = await tx<FoldedRow[]>`
      with old as (
        select * from signalbox.task_stat where ${due} order by at limit ${BATCH}::int for update skip locked)
      update signalbox.task_stat s set folded = true, folded_part = null from old
      where (s.at, s.node_id, s.queue, s.task, s.rule) = (old.at, old.node_id, old.queue, old.task, old.rule)
      returning old.at, old.queue, old.task, old.rule, old.release, ${tallyOf(tx, "old")} as tally, old.folded_part as "foldedPart"`;

    const tiers: [object, Tally][] = [];
    const totals: [object, Tally][] = [];
    for (const { at, queue, task, rule, tally, foldedPart } of taken) {
      if (foldedPart) addTally(tally, foldedPart, -1);
      totals.push([
        { queue, task },
        { ...tally, spent: undefined },
      ]);
      for (const { seconds } of TIERS) {
        const start = at.getTime() - (at.getTime() % (seconds * 1000));
        tiers.push([{ seconds, at: start, queue, task, rule }, tally]);
      }
    }
    await tx`
      with totals as (
        insert into signalbox.task_total as r (queue, task, ${tallyColumns(tx)})
        select queue, task, ${tallyColumns(tx)} from ${tallyRows(tx, sumTallies(totals))}
        on conflict (queue, task) do update set ${addExcluded(tx)})
      insert into signalbox.task_rollup as r (seconds, at, queue, task, rule, ${tallyColumns(tx)})
      select seconds, to_timestamp(at / 1000), queue, task, rule, ${tallyColumns(tx)} from ${tallyRows(tx, sumTallies(tiers))}
      on conflict (seconds, at, queue, task, rule) do update set ${addExcluded(tx)}`;
    await foldReleases(tx, taken);
    await foldPeaks(tx, taken);
    return taken.length === BATCH;
  });
}

async function foldReleases(tx: Queryable, rows: readonly FoldedRow[]): Promise<void> {
  const named = rows.filter(({ release }) => release !== null);
  const sums = groupBy(named, ({ task, release }) => JSON.stringify([task, release])).map((own) => {
    const times = own.map(({ at }) => at.getTime());
    const tally = own.reduce((sum, row) => addTally(sum, row.tally), emptyTally());
    return {
      ...tally,
      ...pick(own[0], ["task", "release"]),
      at: Math.min(...times),
      lastAt: Math.max(...times),
    };
  });
  if (sums.length === 0) return;
  await tx`
    insert into signalbox.task_release as r (task, release, first_at, last_at, ${tallyColumns(tx)})
    select task, release, to_timestamp(at / 1000), to_timestamp("lastAt" / 1000), ${tallyColumns(tx)} from ${tallyRows(tx, sums)}
    on conflict (task, release) do update set ${addExcluded(tx)},
      first_at = least(r.first_at, excluded.first_at), last_at = greatest(r.last_at, excluded.last_at)`;
}
