import { eq, sql as raw } from "drizzle-orm";
import type { Queryable } from "../../../../db/connection";
import { orm } from "../../../../db/orm";
import { ownership, subscription as s } from "../../../../db/schema/subscriptions";
import { pick } from "../../../model/pick";
import { findAnalyst } from "../../../server/access/analysts/analyst-names";
import { confirmedIn, readIdSet } from "../../../server/plans/id-set";
import { confirmedRows, writePlan } from "../../../server/plans/plan";
import { matchingSubscriptions } from "../api/list-subscriptions";
import type { HandOver, HandOverRequest } from "../model/hand-over";
import { readReportNames, type Ownable } from "./analyst-rules";
import { listOwners } from "./list-analysts";

interface Matched extends Omit<Ownable, "name"> {
  id: string;
  declared: boolean;
  analyst: string | null;
}

const columns = pick(s, ["id", "declared", "task", "secretEnv"]);

function readMatched(tx: Queryable, { filter }: HandOverRequest): Promise<Matched[]> {
  // Without the params of `forEach`, which may be large.
  const forEach = raw<
    Matched["forEach"]
  >`case when ${s.forEach} is not null then json_build_object('task', ${s.forEach} ->> 'task') end`;
  return orm(tx)
    .select({ ...columns, forEach, analyst: ownership.analyst })
    .from(s)
    .leftJoin(ownership, eq(ownership.subscriptionId, s.id))
    .where(matchingSubscriptions(tx, filter));
}

function whyNot(row: Matched, to: string | null, reports: ReadonlySet<string>): string | undefined {
  if (row.analyst === to) return to === null ? "Nobody's already" : "Theirs already";
  if (to === null) return undefined;
  if (row.declared) return "One of the config's schedules";
  if (!reports.has(row.task)) return `Its task, ${row.task}, is not a report`;
  if (row.forEach && !reports.has(row.forEach.task))
    return `Its rows come from ${row.forEach.task}, which is not a report`;
  return row.secretEnv === null ? undefined : "Signs with a secret from the environment";
}

function tally<Key>(keys: Key[]): [Key, number][] {
  const counts = new Map<Key, number>();
  for (const key of keys) counts.set(key, (counts.get(key) ?? 0) + 1);
  return [...counts].sort(([, a], [, b]) => b - a);
}

/** Gives subscriptions, with all their deliveries, to an analyst or to nobody. Unless it is a dry run, it needs `asWriter`. */
export async function handOver(tx: Queryable, request: HandOverRequest): Promise<HandOver> {
  const to = request.to === null ? null : await findAnalyst(tx, request.to, "to");
  const key = to?.key ?? null;
  const intent = { handOver: key, filter: request.filter };
  const confirmed = request.dryRun ? undefined : confirmedRows(request.plan, intent, ["rows"]);
  const reports = await readReportNames(tx);
  const judged = (await readMatched(tx, request)).map((row) => ({
    ...row,
    unfit: whyNot(row, key, reports),
  }));
  const fitting = judged.filter(({ unfit }) => !unfit);
  const fittingIds = tx`select id from unnest(${fitting.map(({ id }) => id)}::bigint[]) id`;
  const planned = await tx<{ id: string }[]>`${fittingIds} where ${confirmedIn(tx, confirmed?.rows)}`;
  const ids = new Set(planned.map(({ id }) => id));

  const names = new Map((await listOwners(tx)).map((each) => [each.key, each.name]));
  const owners = fitting.flatMap(({ id, analyst }) =>
    ids.has(id) ? [analyst && (names.get(analyst) ?? analyst)] : [],
  );
  const result: HandOver = {
    to: to?.name ?? null,
    handed: ids.size,
    from: tally(owners).map(([analyst, count]) => ({ analyst, count })),
    skips: tally(judged.flatMap(({ unfit }) => unfit ?? [])).map(([reason, count]) => ({ reason, count })),
    later: fitting.length - ids.size,
  };
  if (request.dryRun)
    return { ...result, plan: writePlan([intent, { rows: await readIdSet(tx, fittingIds) }]) };

  await (key === null
    ? tx`delete from signalbox.ownership where subscription_id in (select unnest(${[...ids]}::bigint[]))`
    : tx`
      insert into signalbox.ownership (subscription_id, analyst) select unnest(${[...ids]}::bigint[]), ${key}::text
      on conflict (subscription_id) do update set analyst = excluded.analyst`);
  return result;
}
