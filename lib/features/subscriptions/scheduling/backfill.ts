import type postgres from "postgres";
import { transaction, type Queryable } from "../../../../db/connection";
import { SignalboxError } from "../../../model/errors";
import { confirmedIn, readIdSet, type IdSet } from "../../../server/plans/id-set";
import { confirmedRows, writePlan } from "../../../server/plans/plan";
import { rerunDeliveries } from "../deliveries/rerun-deliveries";
import { advanceBacklogs } from "../deliveries/start-deliveries";
import type { Backfill, BackfillRequest } from "../model/subscriptions";
import { holdsMoreThan, listOccurrences, type Range } from "./list-occurrences";
import { judgeOccurrences, type PastOccurrence } from "./past-occurrences";
import { databaseTime } from "./record-occurrences";
import { insertDeliveries, readSchedule, type Scheduled } from "./run-by-hand";

const MAX_BACKFILL = 10_000;

/** A preview without `from` takes the longest of these that holds no more than a few occurrences. */
const SUGGESTED_MS = [7 * 86_400_000, 86_400_000, 3_600_000, 60_000];
const SUGGESTED_MOST = 200;

const PARTS = ["created", "rerun", "resent"] as const;
type Work = Record<(typeof PARTS)[number], PastOccurrence[]>;

/** A plan holds ids, so an occurrence goes by its second, counted from before the year 1. */
const idOf = ({ at }: PastOccurrence): string => String(Math.floor(at.getTime() / 1000) + 2 ** 36);

async function suggestFrom(schedule: Scheduled, to: Date): Promise<Date> {
  let from = to;
  for (const ms of SUGGESTED_MS) {
    from = new Date(to.getTime() - ms);
    if (await listOccurrences(schedule, { from, to }, SUGGESTED_MOST, async () => {})) break;
  }
  return from;
}

async function readRange(tx: Queryable, schedule: Scheduled, request: BackfillRequest): Promise<Range> {
  const now = await databaseTime(tx);
  const { to, dryRun } = request;
  const end = to < now ? to : now;
  const from = request.from ?? (dryRun ? await suggestFrom(schedule, end) : undefined);
  if (!from) throw new SignalboxError("invalid", "from: is needed, except in a dry run");
  if (from >= to) throw new SignalboxError("invalid", "to: must be later than the start");
  if (from > now)
    throw new SignalboxError("invalid", "from: is in the future, and a backfill is for the past");
  return { from, to: end };
}

async function occurrencesIn(tx: Queryable, schedule: Scheduled, range: Range): Promise<Date[]> {
  const times =
    !holdsMoreThan(MAX_BACKFILL, schedule, range) &&
    (await listOccurrences(schedule, range, MAX_BACKFILL, () => tx`select`));
  if (times) return times;
  const message = `The range holds more than the limit of ${MAX_BACKFILL} occurrences. Choose a shorter one.`;
  throw new SignalboxError("invalid", message);
}

/** The ids of these occurrences, as a query. */
function idsOf(tx: Queryable, occurrences: PastOccurrence[]): postgres.Fragment {
  return tx`select id from unnest(${occurrences.map(idOf)}::bigint[]) id`;
}

/**
 * Delivers the occurrences from `from` up to but not including `to`, and with a plan only those that its preview
 * counted. Those in the future are left to the schedule. One that may have been delivered goes only with `resend`.
 */
export function backfill(sql: Queryable, id: string, request: BackfillRequest): Promise<Backfill> {
  const { dryRun = false, resend = false } = request;
  return transaction(sql, async (tx) => {
    const schedule = await readSchedule(tx, id, { lock: !dryRun });
    const { cron, timezone, calendar, onHoliday } = schedule;
    const intent = { backfill: id, cron, timezone, calendar: calendar?.version, onHoliday, resend };
    const confirmed = dryRun ? undefined : confirmedRows(request.plan, intent, PARTS);
    const range = await readRange(tx, schedule, request);
    const past = await judgeOccurrences(tx, schedule, await occurrencesIn(tx, schedule, range));
    const having = (...fates: PastOccurrence["fate"][]): PastOccurrence[] =>
      past.filter(({ fate }) => fates.includes(fate));
    const work: Work = {
      created: having("never-ran"),
      rerun: having("undelivered"),
      resent: resend ? having("moved", "expired") : [],
    };
    const found = {
      from: range.from.toISOString(),
      total: past.length,
      kept: having("kept").length,
      moved: having("moved").length,
      expired: having("expired").length,
    };

    if (dryRun) {
      const rows: Record<string, IdSet> = {};
      for (const part of PARTS) rows[part] = await readIdSet(tx, idsOf(tx, work[part]));
      const counts = { created: work.created.length, rerun: work.rerun.length, resent: work.resent.length };
      return { ...found, ...counts, later: 0, plan: writePlan([intent, rows]) };
    }

    let later = 0;
    for (const part of PARTS) {
      const rows = await tx<{ id: string }[]>`
        ${idsOf(tx, work[part])} where ${confirmedIn(tx, confirmed?.[part])}`;
      const ids = new Set(rows.map(({ id }) => id));
      const kept = work[part].filter((each) => ids.has(idOf(each)));
      later += work[part].length - kept.length;
      work[part] = kept;
    }
    const times = (part: keyof Work): Date[] => work[part].map(({ at }) => at);
    const { length: created } = await insertDeliveries(tx, schedule, times("created"), "backfill");
    const { length: resent } = await insertDeliveries(tx, schedule, times("resent"), "backfill");
    await advanceBacklogs(tx);
    const undelivered = work.rerun.map((each) => ("deliveryIds" in each ? each.deliveryIds : []));
    const started = new Set((await rerunDeliveries(tx, undelivered.flat())).map((each) => each.id));
    const rerun = undelivered.filter((ids) => ids.some((each) => started.has(each)));
    return { ...found, created, rerun: rerun.length, resent, later };
  });
}
