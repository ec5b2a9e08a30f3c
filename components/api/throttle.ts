/**
 * Whether a read that may be made once in `everyMs` has been made in the present period. Periods go by the database's
 * clock, so all browsers refetch at the same moments, and the server answers them with one read.
 */
export function isThrottled(everyMs: number, fetchedAgoMs: number, serverNow: number): boolean {
  return everyMs > 0 && fetchedAgoMs < serverNow % everyMs;
}
