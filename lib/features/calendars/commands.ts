import { readFile } from "node:fs/promises";
import type { ApiCommand, CommandLine } from "../../cli/toolkit/command";
import { confirm } from "../../cli/toolkit/confirm";
import type { CommandContext } from "../../cli/toolkit/local-api";
import { say } from "../../cli/toolkit/output";
import { details, print, table } from "../../cli/toolkit/print";
import { messageOf, SignalboxError } from "../../model/errors";
import { counted } from "../../model/text/words";
import { printable } from "../../runtime/printable";
import type { Calendar } from "./model/calendar";
import type { ChangeReceipt, ChangeRequest } from "./model/change";
import type { routes } from "./routes";

type Context = CommandContext<typeof routes>;
type Previewed = { dryRun?: boolean; yes?: boolean };

function receiptLines({ message, nextDueAt }: ChangeReceipt): string[] {
  return nextDueAt ? [message, `The first of their next runs is at ${nextDueAt}.`] : [message];
}

/** Says what a change would touch, asks, and then makes just that change. */
async function change(
  { printReply }: Context,
  flags: Previewed,
  send: (request: ChangeRequest) => Promise<ChangeReceipt>,
): Promise<void> {
  const preview = await send({ dryRun: true });
  if (!flags.dryRun && preview.subscriptions > 0) await confirm(receiptLines(preview).join("\n"), flags);
  printReply(flags.dryRun ? preview : await send({ plan: preview.plan }), receiptLines);
}

function calendarLines({ name, weekend, source, subscriptions, holidays }: Calendar): string[] {
  return details([
    ["Calendar", name],
    ["From", source === "dropped" ? "the config, which no longer has it" : `the ${source}`],
    ["Weekend", weekend.join(", ") || "none"],
    ["Used by", counted(subscriptions, "subscription")],
    ...holidays.map((holiday) => [holiday.date, holiday.name || "-"] as const),
  ]);
}

async function readInput(file: string): Promise<Blob> {
  const bytes = await readFile(file).catch((error: unknown) => {
    throw new SignalboxError("invalid", `Cannot import ${file}: ${messageOf(error)}`);
  });
  return new Blob([bytes]);
}

function addCalendarCommands(cli: CommandLine): void {
  const command = cli.group<typeof routes>(
    "calendars",
    "list calendars, and import holidays from .ics files",
  );
  command("list", "list the calendars")
    .json()
    .run(async ({ call, printReply }) =>
      printReply(await call("GET /calendars"), ({ items }) =>
        table([
          ["NAME", "WEEKEND", "HOLIDAYS", "UNTIL", "SUBSCRIPTIONS", "FROM"],
          ...items.map(({ name, weekend, holidayCount, knownUntil, subscriptions, source }) => [
            name,
            weekend.join(",") || "-",
            String(holidayCount),
            knownUntil ?? "-",
            String(subscriptions),
            source,
          ]),
        ]),
      ),
    );
  command("show <name>", "show a calendar and its holidays")
    .json()
    .run(async ({ call, printReply }, name: string) =>
      printReply(await call("GET /calendars/:name", { params: { name } }), calendarLines),
    );
  command(
    "import <name> <file>",
    "add the holidays of an .ics file to a calendar, which is created if need be",
  )
    .previewed()
    .option("--replace", "remove the holidays that the file lacks")
    .option("--weekend <days>", "its days off in every week, such as FRI,SAT")
    .run(
      async (
        context,
        name: string,
        file: string,
        flags: Previewed & { replace?: boolean; weekend?: string },
      ) => {
        const { call, printReply } = context;
        const read = await call("POST /calendars/read-ics", { body: await readInput(file) });
        for (const note of [`Read ${counted(read.holidays.length, "holiday")}.`, ...read.notes])
          say(printable(note));
        const { calendarInputSchema, sortHolidays } = await import("./model/calendar");
        const { validate } = await import("../../model/validate");
        const days = flags.weekend
          ?.toUpperCase()
          .split(/[\s,]+/)
          .filter(Boolean);
        const weekend = days && validate(calendarInputSchema, { name, weekend: days }).weekend;
        const { items } = await call("GET /calendars");
        if (!items.some((each) => each.name === name)) {
          if (flags.dryRun) return printReply(read, () => [`This would create calendar ${name}.`]);
          const created = await call("POST /calendars", { body: { name, weekend, holidays: read.holidays } });
          return printReply(created, () => [`Created calendar ${name}`]);
        }
        const params = { name };
        const stored = (await call("GET /calendars/:name", { params })).holidays;
        const holidays = sortHolidays([...read.holidays, ...(flags.replace ? [] : stored)]);
        const body = { weekend, holidays, expected: { holidays: stored } };
        await change(context, flags, (request) =>
          call("PATCH /calendars/:name", { params, body: { ...body, ...request } }),
        );
      },
    );
  command("delete <name>", "delete a calendar that nothing uses")
    .option("-y, --yes", "do not ask before going ahead")
    .run(async ({ call }, name: string, flags: Previewed) => {
      await confirm(`This would delete calendar ${name}.`, flags);
      await call("DELETE /calendars/:name", { params: { name } });
      print([`Deleted calendar ${name}`]);
    });
}

function timed(command: ApiCommand<typeof routes>): ApiCommand<typeof routes> {
  return command
    .option("--cron <expression>", "when it runs")
    .option("--timezone <name>", "the zone of its clocks")
    .option("--calendar <name>", 'its days off; "" for none')
    .option("--on-holiday <rule>", "skip, before or after");
}

type TimingFlags = Partial<Record<"cron" | "timezone" | "calendar" | "onHoliday", string>>;

function timingOf({ cron, timezone, calendar, onHoliday }: TimingFlags): object {
  return { cron, timezone, calendar: calendar === "" ? null : calendar, onHoliday };
}

function addSharedCommands(cli: CommandLine): void {
  const command = cli.group<typeof routes>("shared-schedules", "move or pause many subscriptions at once");
  command("list", "list the shared schedules")
    .json()
    .run(async ({ call, printReply }) =>
      printReply(await call("GET /shared-schedules"), ({ items }) =>
        table([
          ["NAME", "NEXT RUN", "SUBSCRIPTIONS", "ZONE", "SCHEDULE"],
          ...items.map(({ name, pause, nextDueAt, subscriptions, timezone, description }) => [
            name,
            pause ? "paused" : (nextDueAt ?? "never"),
            String(subscriptions),
            timezone,
            description,
          ]),
        ]),
      ),
    );
  timed(command("create <name>", "create a shared schedule"))
    .json()
    .run(async ({ call, printReply }, name: string, flags: TimingFlags) => {
      if (!flags.cron) throw new SignalboxError("invalid", "Give its schedule with --cron.");
      const created = await call("POST /shared-schedules", {
        body: { ...timingOf(flags), name, cron: flags.cron },
      });
      printReply(created, ({ description }) => [`Created shared schedule ${name}: ${description}`]);
    });
  timed(command("edit <name>", "change a shared schedule, and move its subscriptions"))
    .previewed()
    .run((context, name: string, flags: TimingFlags & Previewed) =>
      change(context, flags, (request) =>
        context.call("PATCH /shared-schedules/:name", {
          params: { name },
          body: { ...timingOf(flags), ...request },
        }),
      ),
    );
  for (const verb of ["pause", "resume"] as const) {
    command(`${verb} <name>`, `${verb} a shared schedule and its subscriptions`)
      .previewed()
      .run((context, name: string, flags: Previewed) =>
        change(context, flags, (body) =>
          context.call(`POST /shared-schedules/:name/${verb}`, { params: { name }, body }),
        ),
      );
  }
  command("delete <name>", "delete a shared schedule that nothing uses")
    .option("-y, --yes", "do not ask before going ahead")
    .run(async ({ call }, name: string, flags: Previewed) => {
      await confirm(`This would delete shared schedule ${name}.`, flags);
      await call("DELETE /shared-schedules/:name", { params: { name } });
      print([`Deleted shared schedule ${name}`]);
    });
}

export function commands(cli: CommandLine): void {
  addCalendarCommands(cli);
  addSharedCommands(cli);
}
