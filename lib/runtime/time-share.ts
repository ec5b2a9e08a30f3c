import { monotonic } from "./clock";

/** How long work that began at this monotonic time has to rest now, so as to take only that share of the time. */
export function restAfter(startedAt: number, share: number): number {
  return (monotonic() - startedAt) * (1 / share - 1);
}
