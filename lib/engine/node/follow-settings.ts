import { readOverrides } from "../../config/overrides";
import { startLoop, type Loop } from "../../runtime/loop";
import type { NodeContext } from "./node-context";

/** Applies what operators change: pauses, drains, restarts, prefetch and pool sizes. */
export function followSettings({ sql, log, controls, activity, supervisor }: NodeContext): Loop {
  async function pass(): Promise<void> {
    const overrides = await readOverrides(sql);
    const { restartAt } = controls;
    if (!controls.update(overrides)) return;
    activity.emit("settingsChanged");

    for (const pool of supervisor.pools) {
      pool.settings = controls.settings.pools.get(pool.name) ?? pool.settings;
      pool.tidy();
    }
    // Prefetched jobs were handed out under the old settings.
    for (const worker of supervisor.workers) {
      void worker.takeBack();
      const grown = worker.memory.pastMaxGrowth(controls.settings);
      if (grown) worker.replace(grown);
      if (controls.runState === "draining") worker.retire();
    }
    if (controls.restartAt !== restartAt && controls.restartAt !== undefined) {
      log.info("Replacing the workers, as an operator asked");
      void supervisor.retireAll(controls.settings.engine.shutdownGrace, "Its node's workers were restarted");
    }
    supervisor.wake();
  }
  return startLoop({ name: "read the settings", intervalMs: 800, log, pass });
}
