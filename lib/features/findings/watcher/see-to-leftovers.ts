import type { Sql } from "../../../../db/connection";
import { messageOf } from "../../../model/errors";
import { loadParts, type Feature } from "../../../runtime/feature";
import type { Log } from "../../../runtime/logger";
import { gather } from "../leftovers/gather";
import { tendLeftovers } from "../leftovers/tend";
import type { PassClaim } from "./claim-pass";
import type { Change } from "./plan-changes";

const TEND_EVERY_PASSES = 10;

interface Context {
  sql: Sql;
  log: Log;
  features: readonly Feature[];
  /** Keeps the claim on the pass. */
  beforeEach(): Promise<void>;
}

/**
 * Gathers the leftovers of the findings that are closing, into their changes, and tends those of the closed ones. A
 * fault here holds up no finding: what was not gathered is gathered by a later turn.
 */
export async function seeToLeftovers(
  { sql, log, features, beforeEach }: Context,
  { now, state }: PassClaim,
  changes: Change[],
): Promise<void> {
  try {
    for (const change of changes) {
      if (change.type !== "close") continue;
      await beforeEach();
      change.gathered = await gather(
        sql,
        await loadParts(features, "leftovers"),
        change.finding,
        new Date(now),
      );
    }
    if (!state.tending?.busy && state.passes % TEND_EVERY_PASSES !== 0) return;
    await beforeEach();
    state.tending = await tendLeftovers(sql, features, state.tending?.place);
  } catch (error) {
    state.tending = undefined;
    log.warn(`Cannot look for what findings have left, will keep trying: ${messageOf(error)}`);
  }
}
