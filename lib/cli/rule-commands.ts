import type { Command } from "commander";
import { commandGroup } from "./command-group";
import type * as Rules from "./commands/rules";
import { withJson, withPaging } from "./filters";

const rules = (): Promise<typeof Rules> => import("./commands/rules");

export function addRuleCommands(program: Command): void {
  const command = commandGroup(program, "rules", "list rules, and switch them on and off");
  withPaging(command("list", "list rules with their load and their problems"), 100).action(async (flags) =>
    (await rules()).list(flags),
  );
  withJson(command("show <name>", "show a rule")).action(async (name, flags) =>
    (await rules()).show(name, flags),
  );
  withJson(
    command("hold <name>", "stop a stuck rule and miss no write: kill its running jobs, and hold the rest"),
  )
    .option("--no-kill", "let its running jobs finish")
    .option("--dry-run", "only say what it would do")
    .action(async (name, flags) => (await rules()).hold(name, flags));
  withJson(command("deactivate <name>", "stop a rule from firing, so that writes made meanwhile get no job"))
    .option("--kill", "also kill its running jobs")
    .option("--purge", "also cancel its waiting jobs")
    .option("--hold", "let it fire, and hold its jobs until it is activated")
    .option("--dry-run", "only say what it would do")
    .action(async (name, flags) => (await rules()).deactivate(name, flags));
  withJson(command("activate <name>", "let a rule fire again, and release its held jobs"))
    .option("--rerun", "also rerun what its deactivation killed and cancelled")
    .action(async (name, flags) => (await rules()).activate(name, flags));
  withJson(command("remove <name>", "remove a rule that no live node declares")).action(async (name, flags) =>
    (await rules()).remove(name, flags),
  );
}
