import { Command, InvalidArgumentError, Option } from "commander";
import type { Signed } from "../../model/api/signature";
import { parseDuration } from "../../model/duration";
import type { Feature } from "../../runtime/feature";
import { configFlag, databaseFlag, duration, filled, unused } from "./flags";
import type { CommandContext } from "./local-api";

declare module "../../runtime/feature" {
  interface FeatureParts {
    /** `--help` loads it, so an action should `import()` what is heavy: schemas, and SQL. */
    commands: (cli: CommandLine) => void;
  }
}

export type Work<Routes extends readonly Signed[]> = (context: CommandContext<Routes>) => Promise<void>;
export type AddCommand<Routes extends readonly Signed[]> = (
  usage: string,
  description: string,
) => ApiCommand<Routes>;

/** What each filter means, by its flag: `{ "task <name>": "of this task" }`. */
export type Filters = Record<string, string>;

function timeAgo(text: string): string {
  const time = new Date(Date.now() - (parseDuration(duration(text)) ?? NaN));
  if (Number.isNaN(time.getTime())) throw new InvalidArgumentError("It is too long.");
  return time.toISOString();
}

/** The filters that were given, as the API names them. */
export function filterOf(flags: object, filters: Filters): Record<string, string> {
  const names = [...Object.keys(filters).map((flag) => flag.replace(/ .*/, "")), "from", "to", "since"];
  const renamed: Filters = { search: "q", since: "from" };
  return Object.fromEntries(
    Object.entries(flags).flatMap(([name, value]) =>
      names.includes(name) ? [[renamed[name] ?? name, value]] : [],
    ),
  );
}

/** A command that calls `Routes` on the database, with no console. */
export class ApiCommand<Routes extends readonly Signed[]> extends Command {
  constructor(
    name: string | undefined,
    private readonly features: readonly Feature[],
  ) {
    super(name);
  }

  /** Adds to the command's own help. Lists of commands keep the short description. */
  details(text: string): this {
    return this.summary(this.description()).description(`${this.description()}. ${text}`);
  }

  json(description = "print the API's reply as JSON"): this {
    return this.option("--json", description);
  }

  paged(limit = 50): this {
    return this.json()
      .option("--limit <count>", "how many to show, up to 1000", String(limit))
      .option("--cursor <cursor>", "where the previous page ended");
  }

  previewed(): this {
    return this.json()
      .option("--dry-run", "only say what it would do")
      .option("-y, --yes", "do not ask before going ahead");
  }

  /** None may be empty: an unset shell variable must not widen an action to everything. */
  filtered(filters: Filters): this {
    for (const [flag, meaning] of Object.entries(filters))
      this.option(`--${flag}`, `only those ${meaning}`, filled);
    const since = new Option("--since <duration>", "only those within this long before now, such as 2h");
    return this.option("--from <time>", "only those from this time on, such as 2030-01-31T08:30:00Z", filled)
      .option("--to <time>", "only those before this time", filled)
      .addOption(since.argParser(timeAgo).conflicts("from"));
  }

  /** For an action on ids, or on all that a filter matches. */
  bulk(filters: Filters): this {
    return this.details(
      "With a filter, it says how many it would touch, and asks. Without a terminal it needs --yes.",
    )
      .filtered(filters)
      .previewed()
      .option("--all", "act on everything that it can; needed if there is no id and no filter")
      .option("--per-second <count>", "act on at most this many a second");
  }

  /** After the context, the action is given the command's arguments and then its flags. */
  run<Args extends unknown[]>(
    action: (context: CommandContext<Routes>, ...args: Args) => Promise<void>,
  ): this {
    return this.prepare(
      (...args: Args) =>
        (context) =>
          action(context, ...args),
    );
  }

  /** For an action that checks or reads its input before the database is opened, and then returns the rest. */
  prepare<Args extends unknown[]>(first: (...args: Args) => Work<Routes> | Promise<Work<Routes>>): this {
    return this.action(async (...args) => {
      const work = await first(...(args as Args));
      await (await import("./local-api")).withApi(this.features, this.opts(), work);
    });
  }
}

export interface CommandLine {
  command<Routes extends readonly Signed[]>(usage: string, description: string): ApiCommand<Routes>;
  /** Its first command runs when none is named. Leave out the summary to add to an earlier feature's group. */
  group<Routes extends readonly Signed[]>(name: string, summary?: string): AddCommand<Routes>;
}

export function commandLine(program: Command, features: readonly Feature[]): CommandLine {
  function add<Routes extends readonly Signed[]>(
    parent: Command,
    usage: string,
    description: string,
  ): ApiCommand<Routes> {
    const [name, ...args] = usage.split(" ");
    const command = new ApiCommand<Routes>(name, features)
      .copyInheritedSettings(parent)
      .description(description);
    for (const each of args) command.argument(each);
    parent.addCommand(command, { isDefault: parent.commands.length === 0 });
    return command.addOption(databaseFlag).addOption(unused(configFlag));
  }
  return {
    command: (usage, description) => add(program, usage, description),
    group(name, summary = "") {
      const group =
        program.commands.find((each) => each.name() === name) ?? program.command(name).description(summary);
      return (usage, description) => add(group, usage, description);
    },
  };
}
