import type { AddCommand, CommandLine } from "../../../cli/toolkit/command";
import {
  addReset,
  change,
  set,
  withConfig,
  type ControlFlags,
  type Controlled,
} from "../../../cli/toolkit/controls";
import { engineStateLines } from "../../../cli/toolkit/engine-state-lines";
import { table } from "../../../cli/toolkit/print";
import { CONTROLS, formatControl } from "../../../model/config/controls";
import type { routes } from "../routes";
import { ioCell, LIMIT_HEADING, limitCells, queueTable } from "./tables";

type Routes = typeof routes;

const QUEUE: Controlled = {
  kind: "queue",
  schema: async () => (await import("../model/queues")).queuePatchSchema,
};
const TASK: Controlled = {
  kind: "task",
  schema: async () => (await import("../model/tasks")).taskPatchSchema,
};
const ENGINE: Controlled = {
  kind: "engine",
  schema: async () => (await import("../model/controls")).enginePatchSchema,
};

function addControls(command: AddCommand<Routes>, of: Controlled): void {
  command("pause <name>", "start no more of its jobs; running ones finish").prepare((name: string) =>
    change(of, name, { paused: true }),
  );
  command("resume <name>", "start its jobs again").prepare((name: string) =>
    change(of, name, { paused: false }),
  );
  const setter = command("set <name>", "override the config's settings");
  if (of === QUEUE) setter.option("--prefetch <jobs>", "auto, none or a number for each worker");
  if (of === TASK)
    setter
      .option("--io <true|false>", "whether its jobs share a process with hundreds of others")
      .option("--max-growth-mb <MiB>", "replace a worker that has run it and grown by this much, or none")
      .option(
        "--per-key <true|false>",
        "with --rate-limit: whether it holds for each key (default: as it does now)",
      );
  setter
    .option("--concurrency <jobs>", "how many run at once on all nodes, or none for no limit")
    .option("--rate-limit <starts/span>", "such as 100/1s, or none for no limit")
    .prepare((name: string, flags: ControlFlags) => set(of, name, flags));
  addReset(command, of);
}

export function commands(cli: CommandLine): void {
  const queues = cli.group<Routes>("queues", "list, pause and limit queues");
  queues("list", "list queues with their limits, and why their jobs wait")
    .json("print JSON")
    .run(async ({ all, printReply }) =>
      printReply(await all("GET /queues"), ({ items }) => queueTable(items)),
    );
  addControls(queues, QUEUE);

  const tasks = cli.group<Routes>("tasks", "list, pause and limit tasks");
  tasks("list", "list tasks with their limits")
    .json("print JSON")
    .run(async ({ all, printPage }) => {
      const heading = ["TASK", "STATE", "QUEUE", "PRIORITY", "NODES", ...LIMIT_HEADING, "POOL", "IO"];
      printPage(await all("GET /tasks"), heading, (task) => [
        task.name,
        task.paused ? "paused" : "active",
        task.queue,
        task.priority,
        task.nodes,
        ...limitCells(task, task.concurrencyKey ? ` per ${task.concurrencyKey}` : ""),
        task.pool,
        ioCell(task),
      ]);
    });
  addControls(tasks, TASK);

  const engine = cli.group<Routes>("engine", "limit all queues together, and release a held copy");
  engine("show", "show maxRunning and its use, and whether the engine is held")
    .json("print JSON")
    .run(async ({ call, printReply }) => {
      const view = await call("GET /engine");
      const { maxRunning, maxRunningChange, configuredMaxRunning } = view;
      const limit = withConfig(formatControl(maxRunning), maxRunningChange, configuredMaxRunning);
      const heading = ["RUNNING OR PREFETCHED", "MAX RUNNING"];
      printReply(view, () => [...engineStateLines(view), ...table([heading, [view.maxRunningUsed, limit]])]);
    });
  engine("set", "override the config's maxRunning")
    .requiredOption("--max-running <jobs>", "how many run at once in all, or none for no limit")
    .prepare((flags: ControlFlags) => set(ENGINE, "engine", flags));
  engine("reset", "go back to the config's maxRunning").prepare(() =>
    change(ENGINE, "engine", { reset: CONTROLS.engine }),
  );

  const overrides = cli.group<Routes>("overrides", "list the settings that differ from the config");
  overrides("list", "list the settings that override the config, and who changed each when")
    .json("print JSON")
    .run(async ({ all, printPage }) =>
      printPage(
        await all("GET /overrides"),
        ["KIND", "NAME", "SETTING", "VALUE", "CONFIG", "BY", "AT"],
        ({ kind, name, setting, value, configured, by, at }) => {
          const values = [value, configured].map((each) => formatControl(each, setting));
          return [kind, name, setting, ...values, by, at];
        },
      ),
    );
}
