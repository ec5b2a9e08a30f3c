import type { Command, Option } from "commander";
import { addOperatorCommands } from "../../lib/cli/commands/operator";
import { program } from "../../lib/cli/program";
import { databaseFlag } from "../../lib/cli/toolkit/flags";
import { blocks, byTopic, code, linkTo, table, type Page } from "./markdown";

const INTRODUCTION = `# Command reference

Every command of \`npx signalbox\`, as \`--help\` describes it. [The command line](../cli.md) has examples, the environment
variables and the exit codes. An argument in \`<angle brackets>\` is required, and one in \`[square brackets]\` is optional.
A group's name alone, such as \`signalbox jobs\`, runs the first command of the group.`;

const TOPICS = {
  "Running and deploying": "start worker console demo init migrate check uninstall import",
  "Finding problems": "status findings stack profile check-ins audit",
  Jobs: "jobs enqueue kill cancel rerun bulk steps send messages",
  "Queues, tasks and nodes": "queues tasks pools nodes engine overrides",
  "Database rules": "rules",
  "Reports and subscriptions": "reports subscriptions deliveries calendars shared-schedules domains",
  Access: "users tokens",
};

function pathOf(command: Command): string {
  return command.parent?.parent ? `${pathOf(command.parent)} ${command.name()}` : command.name();
}

/** Help is plain text. */
function withCode(text: string): string {
  return text.replace(/(?<=^|[ (])(--[a-z-]*[a-z]|[\w:-]*[<*][^\s,)]*[\w>])/g, code);
}

function sentence(text: string): string {
  return withCode(text)
    .replace(/^[a-z]/, (first) => first.toUpperCase())
    .replace(/(?<!\.)$/, ".");
}

function flagsOf(command: Command): Option[] {
  return command.options.filter((flag) => !flag.hidden);
}

function flagTable(flags: Option[]): string {
  const rows = flags.map(({ flags, description, defaultValue, argChoices, mandatory, envVar }) => [
    code(flags),
    mandatory ? "required" : String(defaultValue ?? "") && code(defaultValue),
    withCode(description) +
      (argChoices ? ` (${argChoices.map(code).join(" or ")})` : "") +
      (envVar ? `; also set by ${code(envVar)}` : ""),
  ]);
  return table(["Flag", "Default", "Meaning"], rows);
}

function usageOf(command: Command): string {
  const args = command.registeredArguments.map((argument) => {
    const name = argument.name() + (argument.variadic ? "..." : "");
    return argument.required ? `<${name}>` : `[${name}]`;
  });
  return [pathOf(command), ...args].join(" ");
}

function leavesOf(command: Command): Command[] {
  return command.commands.length > 0 ? command.commands.flatMap(leavesOf) : [command];
}

export async function commandsPage(): Promise<Page> {
  await addOperatorCommands(program);
  const topics = byTopic(TOPICS, leavesOf(program), (command) => pathOf(command).split(" ")[0] ?? "");
  const commands = topics.flatMap(([, own]) => own);
  const link = (command: Command): string => linkTo(pathOf(command), code(usageOf(command)));
  const bodyOf = (command: Command): string =>
    blocks(
      sentence(command.description()),
      flagTable(flagsOf(command).filter((flag) => flag !== databaseFlag)),
    );

  const commandText = (command: Command): string => {
    const twin = commands.find(
      (other) => other.name() === command.name() && bodyOf(other) === bodyOf(command),
    );
    return blocks(
      `### ${code(pathOf(command))}`,
      command.registeredArguments.length > 0 && code(`signalbox ${usageOf(command)}`),
      twin && twin !== command && twin.parent !== program && command.parent === program
        ? `Short for ${linkTo(pathOf(twin), code(pathOf(twin)))}.`
        : bodyOf(command),
    );
  };
  const topicTexts = topics.map(([topic, own]) => {
    const rows = own.map((command) => [link(command), sentence(command.summary() || command.description())]);
    return blocks(`## ${topic}`, table(["Command", "Does"], rows), ...own.map(commandText));
  });
  const without = commands.filter((command) => !command.options.includes(databaseFlag));
  return {
    text: blocks(
      INTRODUCTION,
      topics.map(([topic]) => `- ${linkTo(topic)}`).join("\n"),
      `Every command takes this flag, except ${without.map((command) => code(pathOf(command))).join(" and ")}:`,
      flagTable([databaseFlag]),
      ...topicTexts,
    ),
    undescribed: commands.flatMap((command) => [
      ...(command.description() ? [] : [pathOf(command)]),
      ...flagsOf(command).flatMap((flag) => (flag.description ? [] : `${pathOf(command)} ${flag.flags}`)),
    ]),
  };
}
