import { createStore, useStore } from "./store";

let offsetMs = 0;
let frozen = false;
const now = createStore(Date.now());

/** The database's time. The viewer's own clock may be minutes off, which would falsify every age. */
export function serverNow(): number {
  return Date.now() + offsetMs;
}

/** Takes a reading of the database's clock that has just arrived. */
export function syncClock(serverTime: string): void {
  const reading = Date.parse(serverTime) - Date.now();
  // A reading is late by its time in transit, so the highest is the truest; a far lower one is a reset clock.
  if (reading > offsetMs || offsetMs - reading > 2000) {
    offsetMs = reading;
    if (!frozen) now.set(serverNow());
  }
}

/** While the console is cut off, durations stand still: the jobs that they time may have ended. */
export function freezeClock(freeze: boolean): void {
  frozen = freeze;
}

if (typeof window !== "undefined") {
  setInterval(() => {
    if (!frozen && !document.hidden) now.set(serverNow());
  }, 500);
}

/** The database's time, ticking. Call it in small components: each tick renders the caller. */
export function useNow(): number {
  return useStore(now);
}
