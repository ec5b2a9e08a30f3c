import { join } from "node:path";
import { packageRoot } from "../../db/package-root";
import { spawnProcess } from "../../lib/test-support/processes";
import type { Running, Work } from "./contender";
import type { Handler } from "./handlers";

export interface ConsumerSetup {
  library: "graphile-worker" | "pg-boss" | "dbos" | "bare";
  url: string;
  work: Work;
  records: string;
  settings: object;
}

/** Loads and connects all that it can, and returns what starts the taking of jobs. */
export type Consume<Settings> = (
  url: string,
  work: Work,
  handler: Handler,
  settings: Settings,
) => Promise<() => Promise<unknown>>;

export async function spawnConsumers(setup: ConsumerSetup, processes = 1): Promise<Running> {
  const script = join(packageRoot(), "bench", "peers", "consumer-process.ts");
  const children = Array.from({ length: processes }, () =>
    spawnProcess(process.execPath, ["--import", "tsx", script, JSON.stringify(setup)], {
      // Or graphile-worker prints a line for each job.
      env: { NO_LOG_SUCCESS: "1" },
    }),
  );
  await Promise.all(children.map((child) => child.waitForOutput(/^Ready/m)));
  return {
    pids: children.map((child) => child.pid),
    go: async () => children.forEach((child) => child.signal("SIGUSR2")),
    stop: () => Promise.all(children.map((child) => child.stop())),
  };
}

/** The settings for a row, with any that `TUNE` gives as JSON on top, to try others by. */
export function tuned<Settings extends object>(settings: Settings): Settings {
  return { ...settings, ...(JSON.parse(process.env.TUNE ?? "{}") as object) };
}
