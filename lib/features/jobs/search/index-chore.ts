import type { ChoreContext } from "../../../engine/node/node-part";
import { indexWords, SettledIds } from "../../../engine/store";
import { monotonic } from "../../../runtime/clock";
import { startLoop, type Loop } from "../../../runtime/loop";
import { restAfter } from "../../../runtime/time-share";
import { wordCollector } from "./words";

const IDLE_MS = 2000;
/** The share of its time that a node gives to the index: while it runs more jobs a second than this, and otherwise. */
const BUSY_JOBS = 2000;
const [BUSY_SHARE, QUIET_SHARE] = [0.02, 0.5];

/** Indexes jobs for searches, well after they were enqueued, with the time that they leave. */
export function startIndexing({ sql, log, activity }: ChoreContext): Loop {
  const settled = new SettledIds();
  let [ended, countedFrom] = [0, monotonic()];
  const count = (): void => void (ended += 1);
  activity.on("attemptEnded", count);

  async function pass(): Promise<number> {
    const startedAt = monotonic();
    const more = await indexWords(sql, { settledId: await settled.read(sql), collector: wordCollector });
    const now = monotonic();
    const share = ended / (now - countedFrom) > BUSY_JOBS / 1000 ? BUSY_SHARE : QUIET_SHARE;
    [ended, countedFrom] = [0, now];
    return more ? Math.min(restAfter(startedAt, share), 5 * IDLE_MS) : IDLE_MS;
  }
  const loop = startLoop({ name: "index jobs for searches", intervalMs: IDLE_MS, log, pass });
  return { ...loop, stop: () => loop.stop().then(() => void activity.off("attemptEnded", count)) };
}
