import { cameLater, sentences } from "../../../model/text/effects";
import { counted, formatCount } from "../../../model/text/words";
import { describeCounts, type ImportResult } from "./import";
import type { Backfill, Steered } from "./subscriptions";

/** What a pause or a resume did to the deliveries that were under way, or "". */
export function tellSteered(done: Steered): string {
  const { stoppedDeliveries: stopped, resumedDeliveries: resumed, missedDeliveries: missed } = done;
  return sentences(
    stopped > 0 && `Stopped ${counted(stopped, "waiting delivery")}`,
    resumed > 0 && `Restarted ${counted(resumed, "delivery")} that the pause had stopped`,
    missed > 0 && `${counted(missed, "delivery")} that the pause stopped will not be sent unless rerun`,
  );
}

export function tellImport(done: ImportResult): string {
  const counts = `Imported ${describeCounts(done)}`;
  const steered = tellSteered(done);
  return steered ? sentences(counts, steered) : counts;
}

export function backfillCount({ created, rerun, resent }: Backfill): number {
  return created + rerun + resent;
}

export function tellBackfill(done: Backfill): string {
  return sentences(
    `Started ${counted(backfillCount(done), "delivery")}`,
    done.resent > 0 && `${formatCount(done.resent)} may be second copies`,
    cameLater(done.later),
  );
}
