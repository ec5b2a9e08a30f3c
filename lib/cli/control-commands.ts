import type { Command } from "commander";
import { CONTROLS } from "../model/controls";
import { commandGroup, type AddCommand } from "./command-group";
import type * as Changes from "./commands/change-controls";
import type * as Lists from "./commands/list-controls";

const changes = (): Promise<typeof Changes> => import("./commands/change-controls");
const lists = (): Promise<typeof Lists> => import("./commands/list-controls");

function addReset(command: AddCommand, kind: "queue" | "task" | "pool"): void {
  command(
    "reset <name> [settings...]",
    `go back to the config's ${CONTROLS[kind].join(", ")}, or some of them`,
  ).action(async (name, settings, flags) => (await changes()).reset(kind, name, settings, flags));
}

function addLimited(program: Command, kind: "queue" | "task", listed: string): void {
  const command = commandGroup(program, `${kind}s`, `list, pause and limit ${kind}s`);
  command("list", listed)
    .option("--json", "print JSON")
    .action(async (flags) => (await lists())[`${kind}s`](flags));
  command("pause <name>", "start no more of its jobs; running ones finish").action(async (name, flags) =>
    (await changes()).setPaused(kind, name, true, flags),
  );
  command("resume <name>", "start its jobs again").action(async (name, flags) =>
    (await changes()).setPaused(kind, name, false, flags),
  );
  const set = command("set <name>", "override the config's settings");
  if (kind === "queue") set.option("--prefetch <jobs>", "auto, none or a number for each worker");
  set
    .option("--concurrency <jobs>", "how many run at once on all nodes, or none for no limit")
    .option("--rate-limit <starts/span>", "such as 100/1s, or none for no limit")
    .action(async (name, flags) => (await changes()).set(kind, name, flags));
  addReset(command, kind);
}

export function addControlCommands(program: Command): void {
  addLimited(program, "queue", "list queues with their limits, and why their jobs wait");
  addLimited(program, "task", "list tasks with their limits");

  const pools = commandGroup(program, "pools", "list and resize pools");
  pools("list", "list pools with their sizes")
    .option("--json", "print JSON")
    .action(async (flags) => (await lists()).pools(flags));
  pools("resize <name> [workers]", "set the workers on each node; shrinking interrupts no job")
    .option("--burst <workers>", "how many extra workers a starved task may have")
    .action(async (name, workers, flags) => (await changes()).set("pool", name, { ...flags, workers }));
  addReset(pools, "pool");

  const engine = commandGroup(program, "engine", "limit all queues together, and release a held copy");
  engine("show", "show maxRunning and its use, and whether the engine is held")
    .option("--json", "print JSON")
    .action(async (flags) => (await lists()).engine(flags));
  engine("set", "override the config's maxRunning")
    .requiredOption("--max-running <jobs>", "how many run at once in all, or none for no limit")
    .action(async (flags) => (await changes()).set("engine", "engine", flags));
  engine("reset", "go back to the config's maxRunning").action(async (flags) =>
    (await changes()).reset("engine", "engine", [], flags),
  );
  engine("release", "let a held database, such as a restored dump, start its jobs and deliveries")
    .option("--environment <name>", "the database's name from now on; by default that of the held nodes")
    .option("--dry-run", "only say what would happen")
    .option("--yes", "do not ask first")
    .option("--json", "print JSON")
    .action(async (flags) => (await import("./commands/release")).release(flags));

  commandGroup(
    program,
    "overrides",
    "list the settings that differ from the config",
  )("list", "list each with the config's value, and who changed it when")
    .option("--json", "print JSON")
    .action(async (flags) => (await lists()).overrides(flags));
}
