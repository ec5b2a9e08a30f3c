import type { Fragment } from "postgres";
import type { Queryable } from "../../../../db/connection";
import { selectJobs } from "../../../engine/store";
import { groupBy } from "../../../model/group-by";
import { sumOf } from "../../../model/lists";
import type { Incident } from "../../findings";

/** A task's everyday errors are those of this long before the incident. */
const BEFORE_MS = 3_600_000;
const SAMPLE = 5000;
/** An error that came this often, and at this many times its earlier rate, is no coincidence. */
const OFTEN = 5;
const SURGE = 3;

interface ErrorCount {
  task: string;
  hash: string;
  during: number;
  before: number;
  /** They timed out or lost their node, which is what a stuck or slow system does to jobs. */
  cutShort: boolean;
}

/** What the errors of one fault have in common, for the failed job `j`. */
export function errorHash(sql: Queryable): Fragment {
  return sql`md5(signalbox.error_pattern(coalesce(j.error ->> 'message', '')))`;
}

function unrelatedOf(errors: readonly ErrorCount[], { reach, since, until }: Incident): ErrorCount[] {
  const share = (until.getTime() - since.getTime()) / BEFORE_MS;
  const isEveryday = ({ during, before }: ErrorCount): boolean =>
    before > 0 && (during < OFTEN || during <= SURGE * before * share);
  const total = sumOf(errors, ({ during }) => during);
  const hasMain =
    reach.errorHash !== undefined ||
    errors.some((error) => !isEveryday(error) && error.during >= OFTEN && error.during > total / 2);
  return errors.filter((error) => {
    const isOwn = reach.errorHash === undefined ? error.cutShort : error.hash === reach.errorHash;
    return !isOwn && (isEveryday(error) || (hasMain && error.during < OFTEN));
  });
}

/**
 * The errors that failed jobs during an incident and were not its doing, each as its hash and task: those that the task
 * had anyway, and strays beside one main error. `scope` is a condition on `j`.
 */
export async function readUnrelatedErrors(
  sql: Queryable,
  incident: Incident,
  scope: Fragment,
): Promise<string[]> {
  const { since, until } = incident;
  const failed = (finishedSince: Date, finishedBefore: Date): Fragment =>
    selectJobs(sql, {
      state: "failed",
      delivery: false,
      finishedSince,
      finishedBefore,
      where: scope,
      order: "finished desc",
      limit: SAMPLE,
    });
  const errors = await sql<ErrorCount[]>`
    select task, ${errorHash(sql)} as hash, (count(*) filter (where during))::int as during,
      (count(*) filter (where not during))::int as before, bool_or(outcome in ('timeout', 'lost')) is true as "cutShort"
    from (
      select task, error, outcome, true as during from (${failed(since, until)}) j
      union all
      select task, error, outcome, false from (${failed(new Date(since.getTime() - BEFORE_MS), since)}) j) j
    group by 1, 2 having bool_or(during)`;
  return groupBy(errors, ({ task }) => task)
    .flatMap((ofTask) => unrelatedOf(ofTask, incident))
    .map(({ hash, task }) => hash + task);
}
