import { groupBy, type Some } from "../../../model/group-by";
import type { Failures } from "./read-failures";

/** More findings than this for one cause, or for one task, would be a storm of alerts. */
const MOST_APART = 5;

/** The failed deliveries of one finding. */
export interface Group {
  /** The finding's cause. */
  key: string;
  errors: Some<Failures>;
  /** No other failed delivery has its cause. */
  whole: boolean;
}

/** The causes that its finding may have, from the broadest: `failed-deliveries:render-failed`, `…:report`, `…#1f0c9a2e`. */
function keysOf({ cause, task, destination, errorHash }: Failures): [string, ...string[]] {
  const broadest = `failed-deliveries:${cause}`;
  if (task !== null) return [broadest, `${broadest}:${task}`, `${broadest}:${task}#${errorHash}`];
  return destination === null ? [broadest] : [broadest, `${broadest}:${destination}`];
}

/**
 * Divides the failures of one cause among findings: by task or destination, and a task's by error. A part whose key is
 * known, being open or muted, keeps it. The others share the broader key if they are too many, or if that is known. So
 * no failure moves to a new finding, to alert again.
 */
export function groupFailures(all: Some<Failures>, isKnown: (key: string) => boolean): Group[] {
  function divide(errors: Some<Failures>, depth: number): Group[] {
    const keys = keysOf(errors[0]);
    const key = keys[depth] ?? keys[0];
    const together = (some: Some<Failures>): Group[] => [
      { key, errors: some, whole: some.length === all.length },
    ];
    if (depth === keys.length - 1) return together(errors);

    const parts = groupBy(errors, (each) => keysOf(each)[depth + 1] ?? key);
    const crowded = parts.length > MOST_APART || isKnown(key);
    const staysApart = (part: Some<Failures>): boolean =>
      !crowded ||
      part.some((each) =>
        keysOf(each)
          .slice(depth + 1)
          .some(isKnown),
      );
    const apart = parts.filter(staysApart).flatMap((part) => divide(part, depth + 1));
    const [first, ...rest] = parts.filter((part) => !staysApart(part)).flat();
    return first ? [...apart, ...together([first, ...rest])] : apart;
  }
  return divide(all, 0);
}
