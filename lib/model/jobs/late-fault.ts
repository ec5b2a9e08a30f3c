/** What code can do wrong after its job has ended, as the end of a sentence. */
export const LATE_FAULTS = {
  rejection: "rejected a promise that nothing awaited",
  exception: "threw an error that nothing caught",
  exit: "ended its worker's process",
  spin: "held up its worker",
} as const;
export type LateFaultKind = keyof typeof LATE_FAULTS;
