#!/usr/bin/env node
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Command } from "commander";
import { packageRoot } from "../../db/package-root";
import { configFlag, databaseFlag, hostFlag, nodeFlag, portFlag, unused } from "./flags";
import { exitWith, withoutPasswords } from "./report";
import { addSubscriptionCommands } from "./subscription-commands";

const { version } = JSON.parse(readFileSync(join(packageRoot(), "package.json"), "utf8")) as {
  version: string;
};

const program = new Command("signalbox")
  .description("A job scheduler on PostgreSQL, with an operations console")
  .version(version)
  .configureOutput({
    outputError: (text, write) => write(`${withoutPasswords(text).trim().replaceAll("\n", " ")}\n`),
  });

// Each command is imported when it runs, so that none pays for what another needs.
program
  .command("console")
  .description("migrate, then serve the console and the API, with none of your code")
  .addOption(databaseFlag)
  .addOption(portFlag)
  .addOption(hostFlag)
  .addOption(unused(configFlag))
  .addOption(unused(nodeFlag))
  .action(async (flags) => (await import("./commands/console")).consoleAlone(flags));

program
  .command("init")
  .description("write a first config")
  .addOption(configFlag)
  .action(async (flags) => (await import("./commands/init")).init(flags));

addSubscriptionCommands(program);

program.parseAsync().then(() => exitWith(), exitWith);
