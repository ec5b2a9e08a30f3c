import type { CommandLine } from "../../../cli/toolkit/command";
import { addReset, set, withConfig, type ControlFlags, type Controlled } from "../../../cli/toolkit/controls";
import type { routes } from "../routes";

const ACTIONS = [
  ["pause", "have a node take no more jobs"],
  ["resume", "have a paused or drained node take jobs again"],
  ["drain", "have a node finish its running jobs and take no more"],
  ["restart", "replace a node's workers"],
] as const;

const POOL: Controlled = {
  kind: "pool",
  schema: async () => (await import("../model/nodes")).poolPatchSchema,
};

export function commands(cli: CommandLine): void {
  const nodes = cli.group<typeof routes>("nodes", "list, pause, drain and restart nodes");
  nodes("list", "list nodes, and their workers' memory, CPU and jobs")
    .json()
    .run(async ({ all, printReply }) => {
      const { nodeTable, workerTable } = await import("./tables");
      printReply(await all("GET /nodes"), ({ items }) => [...nodeTable(items), ...workerTable(items)]);
    });
  for (const [action, description] of ACTIONS) {
    nodes(`${action} <name>`, description)
      .json()
      .run(async ({ call, printReply }, name: string) => {
        const { shownState } = await import("../model/nodes");
        const node = await call(`POST /nodes/:name/${action}`, { params: { name } });
        printReply(node, () => [`Told node ${name} to ${action}. It is ${shownState(node)}.`]);
      });
  }

  const pools = cli.group<typeof routes>("pools", "list and resize pools");
  pools("list", "list pools with their sizes")
    .json("print JSON")
    .run(async ({ all, printPage }) =>
      printPage(
        await all("GET /pools"),
        ["POOL", "WORKERS", "BURST", "JOBS PER WORKER", "QUEUES"],
        (pool) => [
          pool.name,
          withConfig(pool.workers, pool.workersChange, pool.configuredWorkers),
          withConfig(pool.burst, pool.burstChange, pool.configuredBurst),
          pool.jobsPerWorker,
          pool.queues.join(", ") || "-",
        ],
      ),
    );
  pools("resize <name> [workers]", "set the workers on each node; shrinking interrupts no job")
    .option("--burst <workers>", "how many extra workers a starved task may have")
    .prepare((name: string, workers: string | undefined, flags: ControlFlags) =>
      set(POOL, name, { ...flags, workers }),
    );
  addReset(pools, POOL);
}
