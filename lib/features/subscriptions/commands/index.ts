import { writeFile } from "node:fs/promises";
import type { ApiCommand, CommandLine } from "../../../cli/toolkit/command";
import { confirm } from "../../../cli/toolkit/confirm";
import type { CommandContext } from "../../../cli/toolkit/local-api";
import { say } from "../../../cli/toolkit/output";
import { print } from "../../../cli/toolkit/print";
import { SignalboxError } from "../../../model/errors";
import { printableLines } from "../../../runtime/printable";
import type { ExportQuery, ImportQuery } from "../model/import";
import type { Subscription } from "../model/subscriptions";
import type { routes } from "../routes";
import { addDeliveryCommands } from "./deliveries";
import { addDomainCommands } from "./domains";
import type { HandOverFlags } from "./hand-over";

type Context = CommandContext<typeof routes>;
type Filters = { search?: string; task?: string };

/** A name wins over an id that it looks like. */
async function find({ call }: Context, name: string): Promise<Subscription> {
  const { nameSchema, validate } = await import("../../../model/validate");
  const { items } = await call("GET /subscriptions", { query: { name: validate(nameSchema, name, "name") } });
  const id = items[0]?.id ?? /^\d+$/.exec(name)?.[0];
  if (id === undefined) throw new SignalboxError("not_found", `There is no subscription named "${name}".`);
  return call("GET /subscriptions/:id", { params: { id } });
}

function filtered(command: ApiCommand<typeof routes>): ApiCommand<typeof routes> {
  return command
    .option("--search <text>", "only those with this in their name, task or destination")
    .option("--task <name>", "only those of this task");
}

export function commands(cli: CommandLine): void {
  const command = cli.group<typeof routes>("subscriptions", "list, pause, import and export subscriptions");
  filtered(command("list", "list subscriptions by name"))
    .paged(100)
    .run(async ({ call, json, page, printReply }, { search: q, task }: Filters) => {
      const { subscriptionTable } = await import("./describe");
      const found = await call("GET /subscriptions", { query: { q, task, ...page } });
      printReply(found, ({ items }) => subscriptionTable(items));
      if (json || !found.nextCursor) return;
      const { total } = await call("GET /subscriptions/counts", { query: { q, task } });
      say(`${found.items.length} of ${total} shown. For the next page, add --cursor ${found.nextCursor}`);
    });
  command("show <name>", "show a subscription and its latest deliveries")
    .json()
    .run(async (context, name: string) =>
      context.printReply(await find(context, name), (await import("./describe")).subscriptionLines),
    );
  for (const verb of ["pause", "resume"] as const) {
    command(`${verb} <name>`, `${verb} a subscription`)
      .json()
      .run(async (context, name: string) => {
        const { tellSteered, tellStillPaused } = await import("../model/receipts");
        const { id } = await find(context, name);
        const changed = await context.call(`POST /subscriptions/:id/${verb}`, { params: { id } });
        const done = `${changed.paused ? "Paused" : "Resumed"} subscription ${changed.name}`;
        context.printReply(changed, () =>
          [done, tellSteered(changed), tellStillPaused(changed)].filter(Boolean),
        );
      });
  }
  command("run-now <name>", "deliver a subscription now")
    .json()
    .run(async (context, name: string) => {
      const params = { id: (await find(context, name)).id };
      const started = await context.call("POST /subscriptions/:id/run-now", { params });
      context.printReply(started, ({ id, jobId }) => [`Started delivery ${id} as job ${jobId}`]);
    });
  command("test <name>", "mail a subscription's report to one address, marked as a test")
    .json()
    .option("--to <address>", "who gets it (default: the address of your last test)")
    .option("--row <number>", "which row of its forEach (default: the first good one)")
    .option("--due-at <time>", "make the report for this due time (default: now)")
    .run(async (context, name: string, { to, row, dueAt }: { to?: string; row?: string; dueAt?: string }) => {
      const { tellTest } = await import("../model/test-send");
      const { readWholeNumber } = await import("../../../model/text/typed-input");
      const body = { to, dueAt, row: row === undefined ? undefined : readWholeNumber(row, "--row") };
      const params = { id: (await find(context, name)).id };
      const outcome = await context.call("POST /subscriptions/:id/test", { params, body });
      if (!outcome.sent) throw new SignalboxError("rejected", tellTest(outcome));
      context.printReply(outcome, () => [tellTest(outcome)]);
    });
  command("dry-run <name>", "show who would get what from a subscription with forEach, and send nothing")
    .json()
    .option("--limit <count>", "show this many good rows and this many bad ones (default: 100)")
    .option("--due-at <time>", "make the list for this due time (default: now)")
    .run(async (context, name: string, { limit, dueAt }: { limit?: string; dueAt?: string }) => {
      const { dryRunLines } = await import("./dry-run");
      const request = { params: { id: (await find(context, name)).id }, query: { limit, dueAt }, body: {} };
      context.printReply(await context.call("POST /subscriptions/:id/dry-run", request), dryRunLines);
    });
  command("delete <name>", "delete a subscription")
    .option("-y, --yes", "do not ask before going ahead")
    .run(async (context, name: string, flags: { yes?: boolean }) => {
      const found = await find(context, name);
      await confirm(`This would delete subscription ${found.name}.`, flags);
      await context.call("DELETE /subscriptions/:id", { params: { id: found.id } });
      print([`Deleted subscription ${found.name}`]);
    });

  filtered(
    command("hand-over [names...]", "give subscriptions to an analyst: those named, or all that match"),
  )
    .option("--to <analyst>", "a user's name, token:<name> or proxy:<name>")
    .option("--to-nobody", "take them back")
    .option("--from <analyst>", "only those of this analyst")
    .option("--unowned", "only those that belong to nobody")
    .option("-y, --yes", "do not ask before going ahead")
    .json()
    .run(async (context, names: string[], flags: HandOverFlags) => {
      const ids: string[] = [];
      for (const name of names) ids.push((await find(context, name)).id);
      await (await import("./hand-over")).handOver(context, ids, flags);
    });

  command(
    "import <file>",
    "create and update subscriptions from a CSV or XLSX file, or from - for standard input",
  )
    .json()
    .option("--dry-run", "show what would change, and store nothing")
    .option("--plan <plan>", "import only if it would do just what the dry run that gave this plan showed")
    .option("--encoding <name>", "the file's encoding if it is not Unicode, such as windows-1252")
    .option("--sheet <name>", "the sheet of a workbook, where more than one could be meant")
    .option("--overwrite", "take every cell of an export, even where that undoes a change made since")
    .prepare(async (file: string, flags: Partial<ImportQuery>) =>
      (await import("./import")).prepareImport(file, flags),
    );
  filtered(command("export [file]", "write subscriptions as CSV or XLSX, to a file or to standard output"))
    .option("--format <format>", "csv or xlsx, if the file's name does not tell")
    .run(async ({ send }, file: string | undefined, flags: Filters & Partial<ExportQuery>) => {
      const { search: q, task, format = /\.xlsx$/i.test(file ?? "") ? "xlsx" : "csv" } = flags;
      const toFile = file && file !== "-";
      if (format === "xlsx" && !toFile && process.stdout.isTTY)
        throw new SignalboxError("invalid", "A terminal cannot show a workbook. Name a file for it.");
      const response = await send("GET /subscriptions/export", { query: { q, task, format } });
      // Read whole first, so that a fault leaves no half of a file.
      const bytes = Buffer.from(await response.arrayBuffer());
      if (toFile) await writeFile(file, bytes);
      else process.stdout.write(process.stdout.isTTY ? printableLines(bytes.toString()) : bytes);
    });

  addDeliveryCommands(cli);
  addDomainCommands(cli);
}
