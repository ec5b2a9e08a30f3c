import { SignalboxError } from "../model/errors";
import { nearest } from "../model/text/suggest";

/** `There is no task "x". The nearest is "y".` */
export function describeUnknown(kind: string, name: string, known: Iterable<string>): string {
  const match = nearest(name, [...known]);
  const hint = match === undefined ? "None is known yet: start a node." : `The nearest is "${match}".`;
  return `There is no ${kind} "${name}". ${hint}`;
}

/** The item of that name, or a 404 that names the nearest. */
export function findNamed<Item extends { name: string }>(
  kind: string,
  name: string,
  items: readonly Item[],
): Item {
  const found = items.find((item) => item.name === name);
  if (found) return found;
  const names = items.map((item) => item.name);
  throw new SignalboxError("not_found", describeUnknown(kind, name, names));
}
