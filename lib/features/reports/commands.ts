import { readFile } from "node:fs/promises";
import type { CommandLine } from "../../cli/toolkit/command";
import { parseJsonArgument } from "../../cli/toolkit/flags";
import { details, table } from "../../cli/toolkit/print";
import { isSignalboxError, messageOf, SignalboxError } from "../../model/errors";
import { isRecord } from "../../model/is-record";
import { counted, cutShort } from "../../model/text/words";
import type { Preview, ReportDetail } from "./model/api";
import type { routes } from "./routes";

function readSql(path: string): Promise<string> {
  return readFile(path, "utf8").then(
    (text) => text.replace(/^\uFEFF/, ""),
    (error: unknown) =>
      Promise.reject(new SignalboxError("invalid", `Cannot read ${path}: ${messageOf(error)}`)),
  );
}

const savedLines = ({ name, version }: ReportDetail): string[] => [`"${name}" is at version ${version}.`];

function previewLines({ columns, rows, more }: Preview): string[] {
  const cells = rows.map((row) => row.map((cell) => cell ?? ""));
  return [
    ...table([columns.map(({ name }) => name), ...cells]),
    `${more ? "The first " : ""}${counted(rows.length, "row")}`,
  ];
}

interface SaveFlags {
  params?: string;
  description?: string;
  fromVersion?: string;
  force?: boolean;
}

const FORCE = ["--force", "save it even if the params of subscriptions no longer fit"] as const;

export function commands(cli: CommandLine): void {
  const reports = cli.group<typeof routes>("reports", "list, preview and save reports");
  reports("list", "list the reports of the config, and the saved ones")
    .json()
    .run(async ({ call, printReply }) =>
      printReply(await call("GET /reports"), ({ items, savedReports: { reason } }) => [
        ...table([
          ["REPORT", "KIND", "VERSION", "SUBSCRIPTIONS", "DESCRIPTION"],
          ...items.map((each) => [
            each.name,
            each.kind,
            each.version ?? "-",
            each.subscriptions,
            cutShort(each.description, 60),
          ]),
        ]),
        ...(reason ? ["", `Saved reports are off. ${reason}`] : []),
      ]),
    );
  reports("show <name>", "show a report, with its SQL if it is a saved one")
    .json()
    .run(async ({ call, printReply }, name: string) =>
      printReply(await call("GET /reports/:name", { params: { name } }), (report) => [
        ...details([
          ["Kind", report.kind],
          ["Description", report.description || null],
          ["Version", report.saved && `${report.version}, saved by ${report.saved.by} at ${report.saved.at}`],
          ["Params", JSON.stringify(report.params ?? report.paramsSchema)],
          ["Subscriptions", report.subscriptions],
        ]),
        ...(report.sql === null ? [] : ["", ...report.sql.split(/\r?\n/)]),
      ]),
    );
  reports("preview <name> [params]", "have a worker run a report, and print its first rows")
    .option("--due-at <time>", "what relative params count from; now by default")
    .option("--timezone <zone>", "the zone of the subscription", "UTC")
    .option("--limit <rows>", "how many rows", "100")
    .json()
    .run(
      async (
        { call, printReply },
        task: string,
        text: string | undefined,
        flags: { dueAt?: string; timezone: string; limit: string },
      ) => {
        const { dueAt, timezone, limit } = flags;
        const params = parseJsonArgument("params", text ?? "{}");
        if (!isRecord(params)) throw new SignalboxError("invalid", "params: expected an object");
        const body = {
          task,
          params,
          dueAt,
          timezone,
          limit: Number(limit),
        };
        printReply(await call("POST /reports/preview", { body }), previewLines);
      },
    );
  reports("save <name> <file>", "save the SQL in a file, as a new report or a new version")
    .option("--params <json>", 'its parameters, such as [{"name":"region","type":"text"}]')
    .option("--description <text>", "what it shows")
    .option("--from-version <number>", "refuse if another version has been saved since this one")
    .option(...FORCE)
    .json()
    .run(async ({ call, printReply }, name: string, file: string, flags: SaveFlags) => {
      const [{ paramsSchema }, { validate }] = await Promise.all([
        import("./model/params"),
        import("../../model/validate"),
      ]);
      const params =
        flags.params === undefined
          ? undefined
          : validate(paramsSchema, parseJsonArgument("--params", flags.params), "--params");
      const content = { sql: await readSql(file), description: flags.description, params };
      const stored = await call("GET /reports/:name", { params: { name } }).catch((error: unknown) => {
        if (!isSignalboxError(error) || error.code !== "not_found" || flags.fromVersion) throw error;
      });
      if (!stored) return printReply(await call("POST /reports", { body: { name, ...content } }), savedLines);
      const body = {
        ...content,
        version: Number(flags.fromVersion ?? stored.version ?? 1),
        force: flags.force,
      };
      printReply(await call("PATCH /reports/:name", { params: { name }, body }), savedLines);
    });
  reports("rename <name> <new-name>", "rename a saved report; its subscriptions follow")
    .json()
    .run(async ({ call, printReply }, name: string, to: string) => {
      const { version } = await call("GET /reports/:name", { params: { name } });
      const body = { name: to, version: version ?? 1 };
      printReply(await call("PATCH /reports/:name", { params: { name }, body }), savedLines);
    });
  reports("versions <name>", "list a saved report's versions")
    .json()
    .run(async ({ call, printPage }, name: string) =>
      printPage(
        await call("GET /reports/:name/versions", { params: { name }, query: { limit: 1000 } }),
        ["VERSION", "SAVED", "BY", "NOTE"],
        ({ version, saved, note }) => [version, saved.at, saved.by, note ?? ""],
      ),
    );
  reports("restore <name> <version>", "save an earlier version as the newest")
    .option(...FORCE)
    .json()
    .run(async ({ call, printReply }, name: string, from: string, { force }: { force?: boolean }) => {
      const { version } = await call("GET /reports/:name", { params: { name } });
      const body = { from: Number(from), version: version ?? 1, force };
      printReply(await call("POST /reports/:name/restore", { params: { name }, body }), savedLines);
    });
  reports("delete <name>", "delete a saved report that no subscription uses, with its versions")
    .json()
    .run(async ({ call, printReply }, name: string) => {
      await call("DELETE /reports/:name", { params: { name } });
      printReply({ name }, () => [`Deleted "${name}".`]);
    });
}
