import { isAdded } from "../../../../db/session/local-settings";
import { PART } from "../../../model/time-parts";
import { currentOrigin } from "../origin";
import { statementPart } from "../usage/statement-part";
import type { EndWait, Stopwatch } from "../usage/stopwatch";
import { isPaced, whenOver, type Query } from "./driver-query";

// Each does nothing unless the job that calls it is being timed.

function textOf(query: Query): string {
  try {
    if (!query.parts) return isAdded(query) ? "begin" : query.text;
    return query.parts.flatMap((part) => (isAdded(part) ? [] : textOf(part))).join("; ");
  } catch {
    // It cannot be built, which the driver will say.
    return "";
  }
}

export function timeQuery(query: Query): void {
  const stopwatch = currentOrigin()?.stopwatch;
  if (stopwatch) whenOver(query, stopwatch.wait(statementPart(textOf(query)), isPaced(query)));
}

export function timeConnection(): EndWait | undefined {
  return currentOrigin()?.stopwatch?.wait(PART.connection);
}

/** For the statements that the driver sends around a transaction's own. */
export function timeBoundary(
  stopwatch: Stopwatch | undefined,
  statement: "begin" | "commit",
): EndWait | undefined {
  return stopwatch?.wait(PART.sql + statement);
}
