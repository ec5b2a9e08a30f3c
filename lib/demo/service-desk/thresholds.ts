/** In milliseconds. Far below the defaults, so that a drill's finding opens and closes while you watch. */
export const THRESHOLDS = {
  stuckAfter: 5000,
  findings: {
    interval: 500,
    closeAfter: 1500,
    laggingAfter: 5000,
    usualAfter: 3000,
    trendWindow: 6000,
    // The drills that take every core slow the desk's own jobs by less than this.
    slowerAtLeast: 1000,
    // These would follow `stuckAfter`. No drill needs them short, and the drill that spins slows every other job.
    stuckAtLeast: 30_000,
    stalledAfter: 30_000,
    unservedAfter: 10_000,
  },
};
