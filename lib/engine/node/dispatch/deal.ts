/** What dealing needs to know of a grant. */
export interface Hand<Worker> {
  worker: Worker;
  count: number;
  lane: { fixed: boolean };
}

/** A hand of at least this many is dealt in one piece, since a run stores neighbours best. Smaller ones start in order. */
const LONG_HAND = 16;

/** Deals one lane's claimed jobs to its grants. Jobs that must run alone take a worker each. */
export function deal<Worker, Job>(
  jobs: readonly Job[],
  grants: readonly Hand<Worker>[],
  alone: (job: Job) => boolean,
  isFree: (worker: Worker) => boolean,
): { hands: { worker: Worker; jobs: Job[] }[]; left: Job[] } {
  const hands = grants.map(({ worker, count }) => ({ worker, count, jobs: [] as Job[] }));
  const left: Job[] = [];
  for (const job of jobs.filter(alone)) {
    const hand = hands.find(({ worker, count }) => count > 0 && isFree(worker));
    if (hand) Object.assign(hand, { count: 0, jobs: [job] });
    else left.push(job);
  }
  const open = hands.filter((hand) => hand.count > 0);
  const even = Math.ceil(jobs.length / open.length);
  const inOnePiece = grants[0]?.lane.fixed ? Infinity : even >= LONG_HAND ? even : 1;
  let next = 0;
  for (const job of jobs) {
    if (alone(job)) continue;
    const hand = open[next];
    (hand?.jobs ?? left).push(job);
    if (hand && hand.jobs.length >= hand.count) open.splice(next, 1);
    else if (hand && hand.jobs.length % inOnePiece === 0) next += 1;
    if (next >= open.length) next = 0;
  }
  return { hands: hands.filter((hand) => hand.jobs.length > 0), left };
}
