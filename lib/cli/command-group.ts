import type { Command } from "commander";
import { configFlag, databaseFlag, unused } from "./flags";

export type AddCommand = (usage: string, description: string) => Command;

/** A group of commands that work on the database. The first that is added runs when none is named. */
export function commandGroup(program: Command, name: string, summary: string): AddCommand {
  const group = program.command(name).description(summary);
  return (usage, description) =>
    group
      .command(usage, { isDefault: group.commands.length === 0 })
      .description(description)
      .addOption(databaseFlag)
      .addOption(unused(configFlag));
}
