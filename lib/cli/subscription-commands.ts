import type { Command } from "commander";
import { commandGroup } from "./command-group";

export function addSubscriptionCommands(program: Command): void {
  const command = commandGroup(program, "subscriptions", "list, import and export subscriptions");
  const filtered = (of: Command): Command =>
    of
      .option("--search <text>", "only those with this in their name, task or destination")
      .option("--task <name>", "only those of this task");

  filtered(command("list", "list subscriptions by name"))
    .option("--limit <count>", "how many to show, up to 1000", "100")
    .option("--cursor <cursor>", "where the previous page ended")
    .option("--json", "print JSON")
    .action(async (flags) => (await import("./commands/subscriptions")).listCommand(flags));

  command("import <file>", "create and update subscriptions from a CSV file, or from - for standard input")
    .option("--dry-run", "show what would change, and store nothing")
    .option("--json", "print JSON")
    .action(async (file, flags) => (await import("./commands/subscriptions")).importCommand(file, flags));

  filtered(command("export [file]", "write subscriptions as CSV, to a file or to standard output")).action(
    async (file, flags) => (await import("./commands/subscriptions")).exportCommand(file, flags),
  );
}
