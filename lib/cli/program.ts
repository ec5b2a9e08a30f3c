import { Command, Help, Option } from "commander";
import { packageManifest } from "../../db/package-root";
import { withoutPasswords } from "../model/masking/mask-url";
import { loadEnvFiles } from "./env-files";
import { addLogFormat } from "./json-logs";
import {
  basePathFlag,
  configFlag,
  count,
  databaseFlag,
  healthPortFlag,
  hostFlag,
  nodeFlag,
  portFlag,
  unused,
  watchFlag,
} from "./toolkit/flags";

export const program = new Command("signalbox")
  .description("A job scheduler on PostgreSQL, with an operations console")
  .version(packageManifest().version)
  .configureOutput({
    outputError: (text, write) => write(`${withoutPasswords(text).trim().replaceAll("\n", " ")}\n`),
  });

program.hook("preAction", (_, command) => {
  if (command.name() !== "demo") loadEnvFiles(command.opts<{ config?: string }>().config);
});

// Each command is imported when it runs, so that none pays for what another needs.
program
  .command("start")
  .description("migrate, then run the console and one node")
  .addOption(configFlag)
  .addOption(databaseFlag)
  .addOption(portFlag)
  .addOption(hostFlag)
  .addOption(basePathFlag)
  .addOption(nodeFlag)
  .addOption(healthPortFlag)
  .addOption(watchFlag)
  .action(async (flags) => (await import("./serve/run-console")).start(flags));

program
  .command("worker")
  .description("migrate, then run one node and its workers")
  .addOption(configFlag)
  .addOption(databaseFlag)
  .addOption(nodeFlag)
  .addOption(healthPortFlag)
  .addOption(hostFlag)
  .addOption(watchFlag)
  .addOption(unused(portFlag))
  .addOption(unused(basePathFlag))
  .action(async (flags) => (await import("./serve/run-project")).worker(flags));

program
  .command("console")
  .description("migrate, then serve the console and the API, with none of your code")
  .addOption(databaseFlag)
  .addOption(portFlag)
  .addOption(hostFlag)
  .addOption(basePathFlag)
  .addOption(unused(configFlag))
  .addOption(unused(nodeFlag))
  .addOption(unused(healthPortFlag))
  .action(async (flags) => (await import("./serve/run-console")).consoleAlone(flags));

program
  .command("demo")
  .description("run a sample service desk with drills, on a local database of its own")
  .addOption(portFlag)
  .addOption(hostFlag)
  .addOption(basePathFlag)
  .addOption(nodeFlag)
  .addOption(unused(databaseFlag))
  .action(async (flags) => (await import("./serve/demo")).demo(flags));

program
  .command("migrate")
  .description("bring the database up to date, and publish the config's tasks, rules and schedules")
  .addOption(configFlag)
  .addOption(databaseFlag)
  .option("--prune", "also remove the rules that neither the config nor a live node declares")
  .addOption(
    new Option("--sql", "change nothing, and print the SQL that the schema lacks, for psql").conflicts(
      "prune",
    ),
  )
  .addOption(
    new Option("--empty", "print the SQL for an empty database, without connecting to one")
      .implies({ sql: true })
      .conflicts("prune"),
  )
  .action(async (flags) =>
    flags.sql
      ? (await import("./commands/migrate-sql")).printMigrations(flags)
      : (await import("./commands/migrate")).migrateOnce(flags),
  );

program
  .command("check")
  .description("change nothing, and say whether the config and its code can run on the database")
  .addOption(configFlag)
  .addOption(databaseFlag)
  .option("--nodes <count>", "how many nodes will run", count, 1)
  .option("--consoles <count>", "how many consoles will run", count, 1)
  .option("--json", "print JSON")
  .action(async (flags) => (await import("./check")).check(flags));

program
  .command("uninstall")
  .description("remove the rules' triggers, and the schema signalbox with all that it holds")
  .addOption(databaseFlag)
  .option("--yes", "do not ask first")
  .action(async (flags) => (await import("./commands/uninstall")).uninstallSchema(flags));

program
  .command("init")
  .description("write a first config")
  .addOption(configFlag)
  .action(async (flags) => (await import("./commands/init")).init(flags));

addLogFormat(program, ["start", "worker", "console", "demo", "migrate"]);

/** The order of `--help`. A command that is not named here comes after these. */
const LISTED =
  `start worker console demo migrate check uninstall init status findings audit jobs stack kill cancel rerun
  bulk rules nodes queues tasks pools engine overrides subscriptions deliveries users tokens`.split(/\s+/);

function placeOf(command: Command): number {
  return LISTED.includes(command.name()) ? LISTED.indexOf(command.name()) : LISTED.length;
}

program.configureHelp({
  visibleCommands: (parent) =>
    new Help().visibleCommands(parent).sort((a, b) => (parent === program ? placeOf(a) - placeOf(b) : 0)),
});
