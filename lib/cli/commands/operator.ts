import type { Command } from "commander";
import type { Api } from "../../api";
import { features } from "../../features";
import type { Signed } from "../../model/api/signature";
import { loadParts } from "../../runtime/feature";
import type { serverRoutes } from "../../server/routes";
import { describeBulk, followBulk } from "../toolkit/bulk";
import { commandLine, type CommandLine } from "../toolkit/command";
import { addAccessCommands } from "./access";

function addAuditCommand(cli: CommandLine): void {
  cli
    .command<typeof serverRoutes>("audit", "list who did what, the newest first")
    .paged()
    .option("--actor <name>", "only what this actor did")
    .option("--action <action>", "only this action, such as job.kill, or all of a kind, such as job")
    .option("--target <name>", "only what was done to this id or name")
    .run(async ({ call, page, printPage }, { actor, action, target }: Record<string, string | undefined>) => {
      const found = await call("GET /audit", { query: { actor, action, target, ...page } });
      printPage(found, ["AT", "WHO", "ACTION", "TARGET", "DETAIL"], (entry) => {
        const fields = Object.entries({ before: entry.before, after: entry.after, ...entry.detail });
        const known = fields.flatMap(([key, value]) =>
          value === null ? [] : `${key}=${JSON.stringify(value)}`,
        );
        return [entry.at, entry.actor, entry.action, entry.target ?? "-", known.join(" ")];
      });
    });
}

function addBulkCommands(cli: CommandLine): void {
  const command = cli.group<typeof serverRoutes>("bulk", "list, follow and stop bulk actions");
  command("list", "list bulk actions, the newest first")
    .paged()
    .run(async ({ call, page, printPage }) =>
      printPage(
        await call("GET /bulk", { query: page }),
        ["ID", "ACTION", "STATE", "TOTAL", "DONE", "SKIPPED", "BY", "STARTED", "FILTER"],
        ({ id, action, target, state, total, done, skipped, actor, startedAt, filter }) => {
          const matching = JSON.stringify(filter).slice(0, 200);
          return [id, `${action} ${target}`, state, total, done, skipped, actor, startedAt, matching];
        },
      ),
    );
  command("follow <id>", "continue a bulk action, and show its progress").json().run(followBulk);
  command("stop <id>", "stop a bulk action; what it has done stays done")
    .json()
    .run(async ({ call, printReply }, id: string) =>
      printReply(await call("POST /bulk/:id/stop", { params: { id } }), (bulk) => [describeBulk(bulk)]),
    );
}

/** The commands that call routes: the server's own, and each feature's. */
export async function addOperatorCommands(program: Command): Promise<void> {
  const cli = commandLine(program, features);
  cli
    .command<Signed<Api[keyof Api]>[]>("status", "say what is wrong; exits with 2 on a critical finding")
    .details(
      "It prints the open findings with their remedies, up to 20 closed ones that have left work undone, the nodes " +
        "and the queues. It exits with 2 even if the finding is muted, and also if the database is held or takes no writes.",
    )
    .json("print { status, environment, held, unwritable, watched, findings, leftovers, nodes, queues }")
    .run(async (context) => (await import("./status")).status(context));
  const ofFeatures = await loadParts(features, "commands");
  for (const add of [addAuditCommand, addBulkCommands, addAccessCommands, ...ofFeatures]) add(cli);
}
