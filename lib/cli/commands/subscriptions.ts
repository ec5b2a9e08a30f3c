import { createReadStream } from "node:fs";
import { writeFile } from "node:fs/promises";
import type { Page } from "../../model/api/common";
import type {
  ImportProblem,
  ImportResult,
  Subscription,
  SubscriptionCounts,
} from "../../model/api/subscriptions";
import { destinationTarget } from "../../model/destination";
import { messageOf, SignalboxError } from "../../model/errors";
import { LIMITS } from "../../model/limits";
import { printable, printableLines } from "../../runtime/printable";
import { describeProblem } from "../../subscriptions/csv/import-subscriptions";
import { withApi, type ApiFlags, type PageFlags } from "../local-api";
import { printJson, printReply, table } from "../print";
import { say } from "../report";

type Filters = { search?: string; task?: string };

function tableOf(items: readonly Subscription[]): string[] {
  return table([
    ["NAME", "CRON", "ZONE", "NEXT RUN", "LAST", "TASK", "TO"],
    ...items.map(({ name, cron, timezone, nextRunAt, paused, recent, task, destination }) => [
      name,
      cron,
      timezone,
      nextRunAt ?? (paused ? "paused" : "stopped"),
      recent.at(-1)?.state ?? "-",
      task,
      destination ? destinationTarget(destination) : "-",
    ]),
  ]);
}

export function listCommand(flags: PageFlags & Filters): Promise<void> {
  const { search: q, task, limit, cursor } = flags;
  return withApi(flags, async (api) => {
    const page = await api.call<Page<Subscription>>("GET /subscriptions", {
      query: { q, task, limit, cursor },
    });
    printReply(flags, page, ({ items }) => tableOf(items));
    if (flags.json || !page.nextCursor) return;
    const { total } = await api.call<SubscriptionCounts>("GET /subscriptions/counts", { query: { q, task } });
    say(`${page.items.length} of ${total} shown. For the next page, add --cursor ${page.nextCursor}`);
  });
}

export function exportCommand(file: string | undefined, flags: ApiFlags & Filters): Promise<void> {
  const query = { q: flags.search, task: flags.task };
  return withApi(flags, async (api) => {
    // Read whole first, so that a fault leaves no half of a file.
    const csv = Buffer.from(await (await api.send("GET /subscriptions/export", { query })).arrayBuffer());
    if (file && file !== "-") await writeFile(file, csv);
    else process.stdout.write(process.stdout.isTTY ? printableLines(csv.toString()) : csv);
  });
}

async function readInput(file: string): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of file === "-" ? process.stdin : createReadStream(file)) {
      chunks.push(chunk as Buffer);
      size += (chunk as Buffer).length;
      if (size > LIMITS.requestBytes)
        throw new Error(`it is larger than the limit of ${LIMITS.requestBytes / 2 ** 20} MiB`);
    }
  } catch (error) {
    throw new SignalboxError("invalid", `Cannot import ${file}: ${messageOf(error)}`);
  }
  return Buffer.concat(chunks);
}

function describeImport(
  { created, updated, unchanged, ignoredColumns, changes }: ImportResult,
  dryRun = false,
): string[] {
  const details = changes.map(({ row, name, fields }) => {
    const what = fields?.map(({ column, from, to }) => `${column} "${from}" -> "${to}"`).join(", ") ?? "new";
    return `row ${row}, ${name}: ${what}`;
  });
  return [
    ...(dryRun ? details : []),
    ...(ignoredColumns.length ? [`Ignored columns: ${ignoredColumns.join(", ")}`] : []),
    `${dryRun ? "Nothing was stored. The file has " : "Imported "}${created} new, ${updated - unchanged} changed and ${unchanged} unchanged.`,
  ];
}

export async function importCommand(file: string, flags: ApiFlags & { dryRun?: boolean }): Promise<void> {
  const input = { query: { dryRun: flags.dryRun }, body: await readInput(file) };
  return withApi(flags, async (api) => {
    const reply = await api.call<ImportResult | { error: { problems: ImportProblem[] } }>(
      "POST /subscriptions/import",
      input,
    );
    api.progress.clear();
    if (!("error" in reply)) return printReply(flags, reply, () => describeImport(reply, flags.dryRun));
    if (flags.json) printJson(reply);
    else for (const problem of reply.error.problems) say(printable(describeProblem(problem)));
    throw new SignalboxError("invalid", `${file} has faults, so nothing was imported.`);
  });
}
