import { InvalidArgumentError, Option, type Command } from "commander";
import { parseDuration } from "../model/duration";
import { duration, filled } from "./flags";

type Filter = Record<string, string>;

const JOB_FILTERS = {
  "state <states>": "in these states, such as ready,prefetched",
  "task <name>": "of this task",
  "queue <name>": "in this queue",
  "rule <name>": "of this rule",
  "node <name>": "on this node",
  "parent <id>": "that this job fanned out to",
  "search <text>": "with this id, or this text in their name, key, error or payload",
};

const DELIVERY_FILTERS = {
  "state <states>": "in these states, such as failed,missed",
  "subscription <name>": "of this subscription, by name or id",
  "cause <cause>": "with this cause",
  "destination <host>": "that go to this webhook host, or by email or file",
  "search <text>": "with this text in their name, error or destination",
};

const FILTERS = { jobs: JOB_FILTERS, deliveries: DELIVERY_FILTERS };
export type Filtered = keyof typeof FILTERS;

function timeAgo(text: string): string {
  const time = new Date(Date.now() - (parseDuration(duration(text)) ?? NaN));
  if (Number.isNaN(time.getTime())) throw new InvalidArgumentError("It is too long.");
  return time.toISOString();
}

/** None may be empty: an unset shell variable must not widen an action to everything. */
export function withFilters(command: Command, of: Filtered): Command {
  for (const [flag, meaning] of Object.entries(FILTERS[of]))
    command.option(`--${flag}`, `only those ${meaning}`, filled);
  return command
    .option("--from <time>", "only those from this time on, such as 2030-01-31T08:30:00Z", filled)
    .option("--to <time>", "only those before this time", filled)
    .addOption(
      new Option("--since <duration>", "only those of the last 2h, say").argParser(timeAgo).conflicts("from"),
    );
}

export function filterOf(flags: object, of: Filtered): Filter {
  const names = [...Object.keys(FILTERS[of]).map((flag) => flag.replace(/ .*/, "")), "from", "to", "since"];
  const renamed: Filter = { search: "q", since: "from" };
  return Object.fromEntries(
    Object.entries(flags).flatMap(([name, value]) =>
      names.includes(name) ? [[renamed[name] ?? name, value]] : [],
    ),
  );
}

export function withJson(command: Command): Command {
  return command.option("--json", "print the API's reply as JSON");
}

export function withPaging(command: Command, limit = 50): Command {
  return withJson(command)
    .option("--limit <count>", "how many to show, up to 1000", String(limit))
    .option("--cursor <cursor>", "where the previous page ended");
}

export function withPreview(command: Command): Command {
  return withJson(command)
    .option("--dry-run", "only say what it would do")
    .option("-y, --yes", "do not ask before going ahead");
}

/** For an action on ids, or on all that a filter matches. */
export function withBulk(command: Command, of: Filtered): Command {
  return withPreview(withFilters(command, of))
    .option("--all", "act on all that it fits, with no filter")
    .option("--per-second <count>", "go no faster than this");
}
