import type { Command } from "commander";
import { commandGroup, databaseCommand } from "./command-group";
import type * as Findings from "./commands/findings";
import { withJson, withPaging, withPreview } from "./filters";
import { duration } from "./flags";

const findings = (): Promise<typeof Findings> => import("./commands/findings");

export function addDiagnosisCommands(program: Command): void {
  databaseCommand(program, "status", "say what is wrong; exits with 2 on a critical finding")
    .option("--json", "print JSON")
    .action(async (flags) => (await import("./commands/status")).status(flags));

  const command = commandGroup(program, "findings", "list findings, and apply their remedies");
  withPaging(command("list", "list the open findings, the most severe first"))
    .option("--state <state>", "open, closed or all")
    .option("--kind <kinds>", "only those of these kinds")
    .option("--severity <severity>", "warning or critical")
    .action(async (flags) => (await findings()).list(flags));
  withJson(command("show <id>", "show a finding with its evidence and remedies")).action(async (id, flags) =>
    (await findings()).show(id, flags),
  );
  withPreview(command("remedy <id> <remedy>", "preview a remedy, then apply it")).action(
    async (id, remedy, flags) => (await findings()).applyRemedy(id, remedy, flags),
  );
  withJson(command("acknowledge <id>", "say that you are dealing with it")).action(async (id, flags) =>
    (await findings()).mark("acknowledge", id, flags),
  );
  withJson(command("mute <id>", "silence its cause for a time"))
    .option("--for <duration>", "how long (default: 1h)", duration)
    .action(async (id, flags) => (await findings()).mark("mute", id, flags));
  withJson(command("unmute <id>", "end its mute")).action(async (id, flags) =>
    (await findings()).mark("unmute", id, flags),
  );

  withPaging(databaseCommand(program, "audit", "list who did what, the newest first"))
    .option("--actor <name>", "only what this actor did")
    .option("--action <action>", "only this action, such as job.kill, or all of a kind, such as job")
    .option("--target <name>", "only what was done to this id or name")
    .action(async (flags) => (await import("./commands/audit")).list(flags));
}
