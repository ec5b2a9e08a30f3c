import type { Command } from "commander";
import { commandGroup } from "./command-group";

export function addJobCommands(program: Command): void {
  const command = commandGroup(program, "jobs", "list jobs with why they wait, and act on a waiting one");

  command("list", "list jobs, the newest first")
    .option("--state <states>", "only those in these states, such as ready,prefetched")
    .option("--waiting", "only those that wait, the earliest due first")
    .option("--task <name>", "only those of this task")
    .option("--queue <name>", "only those in this queue")
    .option("--rule <name>", "only those of this rule")
    .option("--node <name>", "only those on this node")
    .option("--search <text>", "only those with this id, or this text in their name, key, error or payload")
    .option("--limit <count>", "how many to show, up to 1000", "50")
    .option("--cursor <cursor>", "where the previous page ended")
    .option("--json", "print JSON")
    .action(async (flags) => (await import("./commands/jobs")).list(flags));

  command("show <id>", "show a job, why it waits, and its attempts")
    .option("--json", "print JSON")
    .action(async (id, flags) => (await import("./commands/jobs")).show(id, flags));

  command("run-now <id>", "make a waiting job due").action(async (id, flags) =>
    (await import("./commands/jobs")).makeDue(id, flags),
  );

  command("priority <id> <priority>", "change a waiting job's priority; lower runs first").action(
    async (id, priority, flags) => (await import("./commands/jobs")).prioritise(id, priority, flags),
  );

  command("cancel <id>", "cancel a job that has not started").action(async (id, flags) =>
    (await import("./commands/jobs")).cancel(id, flags),
  );
}
