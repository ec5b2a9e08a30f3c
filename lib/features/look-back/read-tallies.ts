import type { Queryable } from "../../../db/connection";
import { groupBy } from "../../model/group-by";
import { addTally, emptyTally, type Tally } from "../../model/tally";
import { tallyOf } from "./rollups/fragments";
import { RELEASES_KEPT } from "./rollups/prune";
import { inSpan, statsIn } from "./rollups/read-steps";
import { RAW, type Span } from "./rollups/tiers";

/** One task's attempts in one step of a tier, over all queues, rules and nodes. Times are milliseconds since 1970. */
export interface TallyStep extends Tally {
  task: string;
  at: number;
}

export function sumSteps(steps: readonly Tally[]): Tally {
  return steps.reduce((sum, step) => addTally(sum, step), emptyTally());
}

/** The latest first. */
export async function readTallySteps(
  sql: Queryable,
  spans: readonly Span[],
  tasks: readonly string[],
): Promise<TallyStep[]> {
  if (spans.length === 0 || tasks.length === 0) return [];
  const rows = await sql<{ task: string; at: Date; tally: Tally }[]>`
    select task, at, ${tallyOf(sql, "stats")} as tally from ${statsIn(sql, spans, undefined)} where task = any (${tasks}::text[])`;
  return groupBy(rows, ({ task, at }) => `${at.getTime()} ${task}`)
    .map((own) => ({
      task: own[0].task,
      at: own[0].at.getTime(),
      ...sumSteps(own.map(({ tally }) => tally)),
    }))
    .sort((a, b) => b.at - a.at);
}

export interface ReleaseTally extends Tally {
  release: string;
  from: number;
  to: number;
}

/** The latest first. One statement, so that a fold meanwhile moves no count. */
export async function readReleaseTallies(sql: Queryable, task: string): Promise<ReleaseTally[]> {
  const rows = await sql<{ release: string; from: Date; to: Date; tally: Tally; foldedPart: Tally | null }[]>`
    select release, first_at as "from", last_at as "to", ${tallyOf(sql, "r")} as tally, null::jsonb as "foldedPart"
    from signalbox.task_release r where task = ${task}
    union all
    select release, at, at, ${tallyOf(sql, "s")}, folded_part from signalbox.task_stat s
    where not folded and task = ${task} and release is not null`;
  // Two that ran in the same steps are told apart by their deploys.
  const deploys = await sql<{ release: string }[]>`
    select coalesce(release, code_version) as release from signalbox.deploy order by id desc limit ${RELEASES_KEPT}::int`;
  const ageOf = ({ release }: ReleaseTally): number => deploys.findIndex((each) => each.release === release);
  return groupBy(rows, ({ release }) => release)
    .map((own) => ({
      release: own[0].release,
      from: Math.min(...own.map(({ from }) => from.getTime())),
      to: Math.max(...own.map(({ to }) => to.getTime())) + RAW.seconds * 1000,
      ...sumSteps(own.map(({ tally, foldedPart }) => (foldedPart ? addTally(tally, foldedPart, -1) : tally))),
    }))
    .sort((a, b) => b.to - a.to || b.from - a.from || ageOf(a) - ageOf(b))
    .slice(0, RELEASES_KEPT);
}

/** A release's attempts in a span of the last day. */
export async function readReleaseStart(
  sql: Queryable,
  task: string,
  release: string,
  span: Pick<Span, "from" | "to">,
): Promise<Tally> {
  const rows = await sql<{ tally: Tally }[]>`
    select ${tallyOf(sql, "s")} as tally from signalbox.task_stat s
    where ${inSpan(sql, { ...span, seconds: RAW.seconds })} and task = ${task} and release = ${release}`;
  return sumSteps(rows.map(({ tally }) => tally));
}
