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
import { runToEnd, runUntilStopped, type Lifetime } from "./toolkit/lifetime";

export const program = new Command("signalbox")
  .description("A job scheduler on PostgreSQL, with an operations console")
  .version(packageManifest().version)
  .configureOutput({
    outputError: (text, write) => write(`${withoutPasswords(text).trim().replaceAll("\n", " ")}\n`),
  });

program.hook("preAction", (_, command) => {
  if (command.name() !== "demo") loadEnvFiles(command.opts<{ config?: string }>().config);
});

interface Definition<Flags> {
  flags: Option[];
  /** `runToEnd` unless given. */
  run?: typeof runUntilStopped;
  /** A command is imported when it runs, so that none pays for what another needs. */
  load(): Promise<(flags: Flags, lifetime: Lifetime) => unknown>;
}

function define<Flags>(
  name: string,
  description: string,
  { flags, run = runToEnd, load }: Definition<Flags>,
): void {
  const command = program.command(name).description(description);
  for (const flag of flags) command.addOption(flag);
  command.action(async (given: Flags) => {
    const action = await load();
    await run(async (lifetime) => void (await action(given, lifetime)));
  });
}

const project = [configFlag, databaseFlag];
const address = [portFlag, hostFlag, basePathFlag];

define("start", "migrate, then run the console and one node", {
  flags: [...project, ...address, nodeFlag, healthPortFlag, watchFlag],
  run: runUntilStopped,
  load: async () => (await import("./serve/run-console")).start,
});

define("worker", "migrate, then run one node and its workers", {
  flags: [...project, nodeFlag, healthPortFlag, hostFlag, watchFlag, unused(portFlag), unused(basePathFlag)],
  run: runUntilStopped,
  load: async () => (await import("./serve/run-project")).runProject,
});

define("console", "migrate, then serve the console and the API, with none of your code", {
  flags: [databaseFlag, ...address, unused(configFlag), unused(nodeFlag), unused(healthPortFlag)],
  run: runUntilStopped,
  load: async () => (await import("./serve/run-console")).consoleAlone,
});

define(
  "demo",
  "run a sample service desk with drills, on a local database of its own; it ignores DATABASE_URL",
  {
    flags: [...address, nodeFlag, unused(databaseFlag)],
    run: runUntilStopped,
    load: async () => (await import("./serve/demo")).demo,
  },
);

define("migrate", "bring the database up to date, and publish the config's tasks, rules and schedules", {
  flags: [
    ...project,
    new Option("--prune", "also remove the rules that neither the config nor a live node declares"),
    new Option("--sql", "change nothing, and print the SQL that the schema lacks, for psql").conflicts(
      "prune",
    ),
    new Option("--empty", "print the SQL for an empty database, without connecting to one")
      .implies({ sql: true })
      .conflicts("prune"),
  ],
  load: async () => (await import("./commands/migrate")).migrate,
});

define("check", "change nothing, and say whether the config and its code can run on the database", {
  flags: [
    ...project,
    new Option("--nodes <count>", "how many nodes will run").default(1).argParser(count),
    new Option("--consoles <count>", "how many consoles will run").default(1).argParser(count),
    new Option("--json", "print JSON"),
  ],
  load: async () => (await import("./check")).check,
});

define("uninstall", "remove the rules' triggers, and the schema signalbox with all that it holds", {
  flags: [databaseFlag, new Option("--yes", "do not ask first")],
  load: async () => (await import("./commands/uninstall")).uninstallSchema,
});

define("init", "write a first config; it never overwrites a file", {
  flags: [configFlag],
  load: async () => (await import("./commands/init")).init,
});

addLogFormat(program, ["start", "worker", "console", "demo", "migrate"]);

/** The order of `--help`. A command that is not named here comes after these. */
const LISTED =
  `start worker console demo migrate check uninstall init import status findings audit jobs stack profile kill cancel rerun
  bulk rules nodes queues tasks pools engine overrides subscriptions deliveries users tokens`.split(/\s+/);

function placeOf(command: Command): number {
  return LISTED.includes(command.name()) ? LISTED.indexOf(command.name()) : LISTED.length;
}

program.configureHelp({
  visibleCommands: (parent) =>
    new Help().visibleCommands(parent).sort((a, b) => (parent === program ? placeOf(a) - placeOf(b) : 0)),
});
