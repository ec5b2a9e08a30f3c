import { Argument } from "commander";
import type { CommandLine } from "../../cli/toolkit/command";
import { filled } from "../../cli/toolkit/flags";
import type { ImportFlags } from "./run-import";
import { SOURCE_NAMES, type SourceName } from "./source";

export function commands(cli: CommandLine): void {
  cli
    .command("import", "move the waiting jobs of pg-boss or graphile-worker here, and print their schedules")
    .details(
      "The schedules are printed as config. Unless you pass --yes, jobs that are added while you read the preview stay.",
    )
    .addArgument(new Argument("<from>").choices(SOURCE_NAMES))
    .option("--schema <name>", "its schema, if that is not pgboss or graphile_worker", filled)
    .option(
      "--task <names...>",
      "move only the jobs of these tasks (default: all that are deployed, or are in the config here)",
    )
    .option("--crontab <file>", "graphile-worker's crontab, if that is not ./crontab", filled)
    .previewed()
    .prepare(async (from: SourceName, flags: ImportFlags) =>
      (await import("./run-import")).prepareImport(from, flags),
    );
}
