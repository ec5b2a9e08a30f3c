import type { Backfill, ChangedSubscription } from "./api/subscriptions";
import { cameLater, countOf, sentences } from "./effects";

/** What a pause or a resume did to the deliveries that were under way, or "". */
export function tellSteered({ stoppedDeliveries, resumedDeliveries }: ChangedSubscription): string {
  return sentences(
    stoppedDeliveries > 0 &&
      `Stopped ${countOf(stoppedDeliveries, "waiting delivery")}, which a resume restarts if still in time`,
    resumedDeliveries > 0 && `Restarted ${countOf(resumedDeliveries, "delivery")} that the pause had stopped`,
  );
}

export function backfillCount({ created, rerun, resent }: Backfill): number {
  return created + rerun + resent;
}

export function tellBackfill(done: Backfill): string {
  return sentences(
    `Started ${countOf(backfillCount(done), "delivery")}`,
    done.resent > 0 && `${done.resent.toLocaleString("en-US")} may be second copies`,
    cameLater(done.later),
  );
}
