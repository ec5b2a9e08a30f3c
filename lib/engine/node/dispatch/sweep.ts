import { monotonic } from "../../../runtime/clock";
import { startLoop, type Loop } from "../../../runtime/loop";
import { restAfter } from "../../../runtime/time-share";
import { dropUnknownRateUses, readUnknownClaims } from "../../store";
import type { NodeContext } from "../node-context";

const EVERY_MS = 5000;
/** Under an old transaction a sweep reads every dead row, so it is held to a small share of the time. */
const SHARE = 0.005;
const LONGEST_REST_MS = 60_000;

/**
 * Gives back the jobs that are this node's in the database, and unknown to its ledger: a claim may commit though its
 * answer is lost. Wake it after a claim has failed.
 */
export function startSweep({ sql, log, node, ledger }: NodeContext): Loop {
  let claimFailed = false;

  async function pass(): Promise<number> {
    const [startedAt, isAfterFault] = [monotonic(), claimFailed];
    claimFailed = false;
    const open = ledger.claims.openAnd(ledger.rates.claims);
    for (const job of await readUnknownClaims(sql, node.id, open)) ledger.releaseUnknown(job);
    await dropUnknownRateUses(sql, node.id, open);
    // That claim may yet commit, so the sweep after its own is not put off.
    return Math.max(EVERY_MS, isAfterFault ? 0 : Math.min(LONGEST_REST_MS, restAfter(startedAt, SHARE)));
  }

  const loop = startLoop({ name: "look for lost claims", intervalMs: EVERY_MS, log, pass });
  return {
    stop: loop.stop,
    wake(): void {
      claimFailed = true;
      loop.wake();
    },
  };
}
