import { cameLater, sentences } from "../../../model/text/effects";
import { counted, formatCount, listed, plural } from "../../../model/text/words";
import type { DryRun } from "./for-each";
import { describeCounts, type ImportResult } from "./import";
import type { Backfill, Steered, Subscription } from "./subscriptions";

/** What a pause or a resume did to the deliveries that were under way, or "". */
export function tellSteered(done: Steered): string {
  const { stoppedDeliveries: stopped, resumedDeliveries: resumed, missedDeliveries: missed } = done;
  return sentences(
    stopped > 0 && `Stopped ${counted(stopped, "waiting delivery")}`,
    resumed > 0 && `Restarted ${counted(resumed, "delivery")} that the pause had stopped`,
    missed > 0 && `${counted(missed, "delivery")} that the pause stopped will not be sent unless rerun`,
  );
}

/** After its own resume, why a subscription still does not run. */
export function tellStillPaused({ pausedWithSchedule, schedule }: Subscription): string {
  return pausedWithSchedule ? `It stays paused until its shared schedule ${schedule} is resumed.` : "";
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

export function tellDryRun({ problem, total, good, bad, reports }: DryRun): string {
  if (problem !== null) return `${problem}.`;
  if (total === 0) return "The list has no rows, so nothing would be sent.";
  const sent = `${plural(good, "row")} would be sent, with ${plural(reports, "different report")}.`;
  return bad > 0 ? `${sent} ${plural(bad, "row")} would fail.` : sent;
}

/** What would put more than one row's report in the same hands. */
export function dryRunWarnings({ total, columns, copiedOnAll }: DryRun): string[] {
  if (total < 2) return [];
  const noTo = 'The list has no "to" column, so each row goes to the subscription\'s own destination.';
  const copied = `${listed(copiedOnAll)}, in cc or bcc, would get every row's report.`;
  return [...(columns.some(({ isTo }) => isTo) ? [] : [noTo]), ...(copiedOnAll.length > 0 ? [copied] : [])];
}
