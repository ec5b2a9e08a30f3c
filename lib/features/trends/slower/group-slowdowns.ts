import { groupBy, type Some } from "../../../model/group-by";
import { PART } from "../../../model/time-parts";
import type { Pass } from "../../findings";
import type { Slowdown } from "./slowdown";

const PREFIX = "slower-than-usual";
/** More findings than this for one kind of time are one trouble, such as a slow database, and would be a storm of alerts. */
const MOST_APART = 3;
/** Of the extra time. With less, no one part is to blame. */
export const MOSTLY = 0.5;

/** A host, a statement or a lack of connections is one cause, whichever tasks it slows. */
function ownCause({ task, blames: [{ key, share }] }: Slowdown): string {
  const isShared = share >= MOSTLY && (key.length > 1 || key === PART.connection || key === PART.neighbours);
  return isShared ? `${PREFIX}:part:${key}` : `${PREFIX}:task:${task}`;
}

const letterOf = ({ blames: [{ key }] }: Slowdown): string => key.charAt(0);
const addedMs = ({ recent, blames }: Slowdown): number =>
  recent.completed * (blames[0].ms - blames[0].usualMs);

/** By cause, the task that has lost most time first. A task stays with its finding, so that it alerts once. */
export function groupSlowdowns(pass: Pass, slowdowns: readonly Slowdown[]): Map<string, Some<Slowdown>> {
  function causeOf(slowdown: Slowdown): string {
    const [own, broad] = [slowdown.cause ?? ownCause(slowdown), `${PREFIX}:all:${letterOf(slowdown)}`];
    if (pass.openAs(own)) return own;
    const alike = new Set(slowdowns.filter((each) => letterOf(each) === letterOf(slowdown)).map(ownCause));
    // Two tasks that are held up at once are both short of a core.
    const most = letterOf(slowdown) === PART.blocked ? 1 : MOST_APART;
    return alike.size > most || pass.openAs(broad) ? broad : own;
  }
  const groups = groupBy(
    slowdowns.toSorted((a, b) => addedMs(b) - addedMs(a)),
    causeOf,
  );
  return new Map(groups.map((group) => [causeOf(group[0]), group]));
}
