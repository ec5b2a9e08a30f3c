import type { Queryable } from "../../../../db/connection";
import { readTallySteps, spansBetween, sumSteps, type Span, type TallyStep } from "../../look-back";
import { attemptsOf } from "../time-spent";
import { isSound, usualOf, type Usual } from "./durations";
import type { Spell } from "./spells";

const DAY_MS = 86_400_000;
const USUAL_DAYS = 7;
const FINE_MS = 30_000;

/** The week before `until`, less what a task's spells take out. Its end is in the finest steps, which show its pace. */
export function usualSpans(until: number, spells: readonly Spell[]): Span[] {
  const weekAgo = (Math.floor(until / DAY_MS) - USUAL_DAYS) * DAY_MS;
  const from = Math.max(weekAgo, ...spells.flatMap((spell) => (spell.until === null ? spell.since : [])));
  const spans: Span[] = [];
  let to = until;
  for (const spell of [...spells, { since: from, until: from }]) {
    if (spell.until === null) continue;
    const start = Math.max(from, spell.until);
    const fine = spans.length > 0 ? to : Math.max(start, Math.floor(to / 10_000) * 10_000 - FINE_MS);
    spans.push(...spansBetween(start, fine), ...spansBetween(fine, to));
    to = Math.min(to, spell.since);
  }
  return spans;
}

function usualIn(steps: readonly TallyStep[], spans: readonly Span[], until: number): Usual | undefined {
  const sound = steps.filter(isSound);
  const tally = sumSteps(sound);
  const secondsOf = ({ at }: TallyStep): number =>
    spans.find(({ from, to }) => at >= from && at < to)?.seconds ?? 1;
  return usualOf(tally, {
    perSecond: (1000 * attemptsOf(tally)) / (until - (sound.at(-1)?.at ?? 0)),
    peakPerSecond: Math.max(...sound.map((step) => attemptsOf(step) / secondsOf(step))),
  });
}

/** Undefined unless the task had enough runs before `until`. `spells` are its own. */
export async function readUsual(
  sql: Queryable,
  task: string,
  until: number,
  spells: readonly Spell[],
): Promise<Usual | undefined> {
  const spans = usualSpans(until, spells);
  return usualIn(await readTallySteps(sql, spans, [task]), spans, until);
}
