// Which URLs answer which wait. Each attempt gets new URLs, and a remote may hold those of an attempt that failed.

/** See `db/schema/callbacks.ts`. */
export interface CallbackRow {
  id: string;
  jobId: string;
  state: "open" | "arrived" | "awaited" | "used" | "timed-out";
  position: number | null;
  round: string | null;
  payloadHash: string | null;
  hasData: boolean;
}

const isAfter = (a: CallbackRow, b: CallbackRow): boolean => BigInt(a.id) > BigInt(b.id);

function hasEnded({ state }: CallbackRow): boolean {
  return state === "used" || state === "timed-out";
}

/** Whether both were made on the way to the same wait, and for the same payload. */
function sameRound(a: CallbackRow, b: CallbackRow): boolean {
  return a.round === b.round && (!a.payloadHash || !b.payloadHash || a.payloadHash === b.payloadHash);
}

/**
 * Those of a job's callbacks that answer the wait for `awaited`: all of its round, from any attempt. Left out are
 * those that the handler asked for after it, which are meant for later waits, and their like from other attempts.
 */
export function answersTo(awaited: CallbackRow, all: readonly CallbackRow[]): CallbackRow[] {
  const round = all.filter((row) => !hasEnded(row) && sameRound(row, awaited));
  const later = new Set(round.filter((row) => isAfter(row, awaited)).map((row) => row.position));
  later.delete(awaited.position ?? 0);
  // Rows with no position or round tell their wait only by their order.
  const lastEnded = all.findLast((row) => hasEnded(row) && row.round === null);
  return round.filter((row) => {
    if (row.id === awaited.id) return true;
    if (lastEnded && isAfter(lastEnded, row)) return false;
    return row.position === null ? isAfter(awaited, row) : !later.has(row.position);
  });
}

/** Of a callback that does not answer the wait for `awaited`: whether the handler may wait for it next. */
export function isForLater(callback: CallbackRow, awaited: CallbackRow): boolean {
  return isAfter(callback, awaited) || (callback.position !== null && sameRound(callback, awaited));
}

/** The one whose data resumes the wait, if any has been posted to. */
export function answerAmong(awaited: CallbackRow, answers: readonly CallbackRow[]): CallbackRow | undefined {
  const posted = answers.filter((row) => row.hasData);
  return posted.find((row) => row.position === awaited.position) ?? posted[0];
}

/** Whether the same URL of another attempt has been posted to, so that a post to this one would go unread. */
export function isAnswered(callback: CallbackRow, all: readonly CallbackRow[]): boolean {
  return all.some(
    (row) =>
      row.hasData && row.position !== null && row.position === callback.position && sameRound(row, callback),
  );
}
