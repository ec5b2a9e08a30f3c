import { PART } from "../../../model/time-parts";
import { currentOrigin } from "../origin";
import { statementPart } from "../usage/statement-part";
import type { EndWait, Stopwatch } from "../usage/stopwatch";
import { isPaced, whenOver, type Query } from "./driver-query";

// Each does nothing unless the job that calls it is being timed.

function textOf(query: Query): string {
  try {
    return query.parts ? query.parts.map(textOf).join("; ") : query.text;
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
