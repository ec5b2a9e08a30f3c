import type { Queryable } from "../../../db/connection";
import { SignalboxError } from "../../model/errors";
import { didYouMean } from "../../model/text/suggest";
import type { CheckInReceipt, CheckInReport } from "./model/api";
import { IN_FORCE, readExpectations } from "./read-expectations";

/** As db/functions/check_in.sql does for a caller in SQL. */
export async function checkIn(
  sql: Queryable,
  name: string,
  { status, message }: CheckInReport,
  actor: string,
): Promise<CheckInReceipt> {
  const [stored] = await sql<{ at: Date }[]>`
    update signalbox.expectation
    set reported_at = clock_timestamp(), reported_by = ${actor}, status = ${status}, message = ${message || null},
      met_at = ${status === "ok" ? sql`clock_timestamp()` : sql`met_at`}
    where kind = 'check-in' and name = ${name} and ${sql.unsafe(IN_FORCE)} returning reported_at as at`;
  if (stored) return { name, status, at: stored.at.toISOString() };
  const known = (await readExpectations(sql, "check-in")).map((each) => each.name);
  const hint = didYouMean(name, known) || " Declare it under checkIns in the config, and start a node.";
  throw new SignalboxError("not_found", `There is no check-in "${name}".${hint}`);
}
