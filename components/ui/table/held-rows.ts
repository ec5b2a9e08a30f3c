import { useState } from "react";

export interface HeldRow<Row> {
  id: string;
  row: Row;
  /** It has left the list, and keeps its place only while the rows are held. */
  gone: boolean;
}

/** The rows of `held` in their old order, each with its newest values. */
function refreshHeld<Row>(held: HeldRow<Row>[], fresh: HeldRow<Row>[]): HeldRow<Row>[] {
  const byId = new Map(fresh.map((entry) => [entry.id, entry]));
  return held.map((entry) => byId.get(entry.id) ?? { ...entry, gone: true });
}

/**
 * While `hold` is on, no row moves, comes or goes, so a click lands on the row that it was aimed at.
 * A new `listKey` (another filter, page or order) starts afresh.
 */
export function useHeldRows<Row>(fresh: HeldRow<Row>[], hold: boolean, listKey: string): HeldRow<Row>[] {
  const [held, setHeld] = useState<{ listKey: string; rows: HeldRow<Row>[] } | null>(null);
  if (!hold) {
    if (held) setHeld(null);
    return fresh;
  }
  if (held?.listKey === listKey) return refreshHeld(held.rows, fresh);
  if (fresh.length > 0) setHeld({ listKey, rows: fresh });
  return fresh;
}
