import { setTimeout as sleep } from "node:timers/promises";
import { errorCode } from "../../db/faults";
import { canMount } from "../../lib/test-support/tmpfs";
import { until } from "../../lib/test-support/until";
import type { Fault, Scene } from "./faults";

const STEP_SECONDS = 20;
// The server's processes each read their offset once a second.
const STEP_TAKES_MS = 1000;
const DISK_FULL = "53100";

async function setClock({ rig }: Scene, seconds: number): Promise<void> {
  rig.postgres.stepClock(seconds);
  await until("the clock has stepped", async () => {
    const [{ now }] = await rig.sql<[{ now: Date }]>`select now()`;
    return Math.abs(now.getTime() - Date.now() - seconds * 1000) < (STEP_SECONDS * 1000) / 2;
  });
  await sleep(STEP_TAKES_MS);
}

const fillDisk: Fault = {
  outage: true,
  async strike({ rig, holdMs }): Promise<void> {
    const free = rig.postgres.fillDisk();
    await until("a write finds no space", () =>
      rig.sql`insert into filler select generate_series(1, 10000)`.then(
        () => false,
        (error: unknown) => errorCode(error) === DISK_FULL,
      ),
    );
    await sleep(holdMs);
    free();
  },
};

/** What befalls the server itself. */
export const DATABASE_FAULTS: Record<string, Fault> = {
  "crash-database": {
    outage: true,
    async strike({ rig, holdMs }): Promise<void> {
      await rig.postgres.crashPrimary();
      await sleep(holdMs);
      await rig.postgres.restartPrimary();
      rig.followPrimary();
    },
  },
  failover: {
    outage: true,
    async strike({ rig, holdMs }): Promise<void> {
      await rig.postgres.crashPrimary();
      await sleep(holdMs);
      await rig.postgres.promoteReplica();
      rig.followPrimary();
    },
    tidy: ({ rig }) => rig.postgres.addReplica(),
  },
  standby: {
    outage: true,
    async strike({ rig, holdMs }): Promise<void> {
      for (const proxy of rig.proxies) {
        proxy.retarget(rig.postgres.replicaUrl);
        proxy.cut();
        proxy.restore();
      }
      // Long enough for every pool to have connected there. Those connections stay open.
      await sleep(1000 + holdMs);
      rig.followPrimary();
    },
  },
  "step-clock": {
    async strike(scene): Promise<void> {
      await setClock(scene, scene.draw < 0.5 ? STEP_SECONDS : -STEP_SECONDS);
      await sleep(scene.holdMs);
      await setClock(scene, 0);
    },
  },
  ...(canMount() && { "fill-disk": fillDisk }),
};
