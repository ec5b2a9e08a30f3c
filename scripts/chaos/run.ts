import { setTimeout as sleep } from "node:timers/promises";
import { selectJobs } from "../../lib/engine/store";
import { monotonic } from "../../lib/runtime/clock";
import { until } from "../../lib/test-support/until";
import { gatherEvidence, type Evidence } from "./evidence";
import type { Fault, Freeze, Scene } from "./faults";
import { payOrders } from "./orders/place-order";
import { startProducers } from "./producers";
import { createRandom } from "./random";
import { timeToResume } from "./resume";
import type { Rig } from "./rig";
import { nothingTold } from "./told";

export interface Plan {
  seed: number;
  /** They are dealt in shuffled rounds, so that each comes as often as the others. */
  kinds: Record<string, Fault>;
  faults: number;
  /** At least this many jobs are committed, spread over the faults. */
  jobs: number;
}

export interface Strike {
  kind: string;
  node: string;
  holdMs: number;
  resumeMs: number;
  allowedMs: number;
}

const GRACE_MS = 5000;
const FIRST_GUESS_MS = 4000;

/** Runs the load and the faults, one at a time. Then it lets all work end, and gathers the evidence. */
export async function runChaos(
  rig: Rig,
  plan: Plan,
  onStrike: (strike: Strike) => void = () => {},
): Promise<Evidence> {
  const schedule = createRandom(plan.seed);
  const [told, freezes] = [nothingTold(), [] as Freeze[]];
  const producers = await startProducers(rig, told, createRandom(-plan.seed));
  try {
    await timeToResume(rig);
    const start = monotonic();
    const deck: [string, Fault][] = [];
    for (let done = 0; done < plan.faults; done++) {
      const msPerFault = (monotonic() - start + FIRST_GUESS_MS) / (done + 1);
      const secondsLeft = ((plan.faults - done) * msPerFault) / 1000;
      producers.perSecond = Math.max(100, (plan.jobs - told.committed.size) / secondsLeft);

      if (deck.length === 0) deck.push(...schedule.shuffled(Object.entries(plan.kinds)));
      const [kind, fault] = deck.pop() as [string, Fault];
      const scene: Scene = {
        rig,
        producers,
        freezes,
        node: schedule.pick(rig.nodes),
        draw: schedule.between(0, 1),
        // From a blip to an absence that outlasts the lease and the rescue.
        holdMs: schedule.between(0.1, 1.8) * rig.leaseMs,
      };
      await sleep(schedule.between(0, 300));
      await fault.strike(scene);
      const resumeMs = await timeToResume(rig);
      const allowedMs = (fault.outage ? 2 : 1) * rig.leaseMs + GRACE_MS;
      onStrike({ kind, node: scene.node.name, holdMs: scene.holdMs, resumeMs, allowedMs });
      await fault.tidy?.(scene);
    }
    await until("enough jobs are committed", () => told.committed.size >= plan.jobs, 600_000);
  } finally {
    await producers.stop();
  }

  // The subscriptions go on, so it waits only for what was due while the producers ran.
  const end = new Date(told.subscriptions.to);
  const isQuiet = async (): Promise<boolean> => {
    await payOrders(rig.sql);
    const [row] = await rig.sql`
      select exists (${selectJobs(rig.sql, { state: "live", delivery: false })})
        or exists (select from orders where not paid)
        or exists (select from signalbox.subscription where next_due_at <= ${end})
        or exists (select from signalbox.delivery where state = 'pending' and due_at <= ${end}) as busy`;
    return !row?.busy;
  };
  await until("all work has ended", isQuiet, 120_000);
  return gatherEvidence(rig, told, freezes);
}
