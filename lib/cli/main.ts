#!/usr/bin/env node
import { prepareDriver } from "../../db/session/driver";
import { program } from "./program";
import { exitWith } from "./toolkit/output";

async function main(): Promise<void> {
  await prepareDriver();
  // A command that the program has already, such as `worker`, need not wait for the features' own.
  if (!program.commands.some((command) => command.name() === process.argv[2]))
    await (await import("./commands/operator")).addOperatorCommands(program);
  await program.parseAsync();
}

main().then(() => exitWith(), exitWith);
