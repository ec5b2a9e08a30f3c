import type { Command } from "commander";
import { configFlag, databaseFlag, unused } from "./flags";

export type AddCommand = (usage: string, description: string) => Command;

/** A command that works on the database, with no console. */
export function databaseCommand(
  parent: Command,
  usage: string,
  description: string,
  isDefault = false,
): Command {
  return parent
    .command(usage, { isDefault })
    .description(description)
    .addOption(databaseFlag)
    .addOption(unused(configFlag));
}

/** A group of such commands. The first that is added runs when none is named. */
export function commandGroup(program: Command, name: string, summary: string): AddCommand {
  const group = program.command(name).description(summary);
  return (usage, description) => databaseCommand(group, usage, description, group.commands.length === 0);
}
