import type { ReleasePart } from "../../server/status-parts";

/** The original's incidents are not this database's to report, nor to resolve. */
export const release: ReleasePart = {
  async forgetOriginal(tx) {
    // First, and before any listener's part, so that a pass of the watcher that is under way stores nothing.
    await tx`update signalbox.finding_watch set turn = turn + 1, next_at = now(), changed_at = now()`;
    await tx`update signalbox.finding set closed_at = now() where closed_at is null`;
    await tx`update signalbox.finding set unsettled = false where unsettled`;
    await tx`delete from signalbox.leftover`;
    // For a node that is live this ends with its next renewal.
    await tx`update signalbox.node set dismissed_until = lease_until`;
  },
};
