import type { Command } from "commander";
import { commandGroup } from "./command-group";
import type * as Deliveries from "./commands/deliveries";
import type * as Actions from "./commands/subscription-actions";
import type * as Lists from "./commands/subscriptions";
import { withBulk, withFilters, withJson, withPaging } from "./filters";

const lists = (): Promise<typeof Lists> => import("./commands/subscriptions");
const actions = (): Promise<typeof Actions> => import("./commands/subscription-actions");
const deliveries = (): Promise<typeof Deliveries> => import("./commands/deliveries");

function addDeliveryCommands(program: Command): void {
  const command = commandGroup(program, "deliveries", "list, rerun, retry and give up deliveries");
  withPaging(withFilters(command("list", "list deliveries, the latest due first"), "deliveries")).action(
    async (flags) => (await deliveries()).list(flags),
  );
  withJson(command("show <id>", "show a delivery")).action(async (id, flags) =>
    (await deliveries()).show(id, flags),
  );
  withBulk(command("rerun [ids...]", "rerun deliveries, by id or by filter"), "deliveries")
    .option("--render", "make each report afresh, even if one is stored")
    .option("--latest-only", "only each subscription's latest failure")
    .action(async (ids, flags) => (await deliveries()).rerun(ids, flags));
  withBulk(command("retry [ids...]", "send now those that wait for a retry"), "deliveries").action(
    async (ids, flags) => (await deliveries()).steer("retry", ids, flags),
  );
  withBulk(command("give-up [ids...]", "stop trying to send deliveries"), "deliveries").action(
    async (ids, flags) => (await deliveries()).steer("give-up", ids, flags),
  );
}

export function addSubscriptionCommands(program: Command): void {
  const command = commandGroup(program, "subscriptions", "list, pause, import and export subscriptions");
  const filtered = (of: Command): Command =>
    of
      .option("--search <text>", "only those with this in their name, task or destination")
      .option("--task <name>", "only those of this task");

  withPaging(filtered(command("list", "list subscriptions by name")), 100).action(async (flags) =>
    (await lists()).listCommand(flags),
  );
  withJson(command("show <name>", "show a subscription and its latest deliveries")).action(
    async (name, flags) => (await actions()).show(name, flags),
  );
  for (const verb of ["pause", "resume"] as const) {
    withJson(command(`${verb} <name>`, `${verb} a subscription`)).action(async (name, flags) =>
      (await actions()).setPaused(verb, name, flags),
    );
  }
  withJson(command("run-now <name>", "deliver a subscription now")).action(async (name, flags) =>
    (await actions()).runNow(name, flags),
  );
  command("delete <name>", "delete a subscription")
    .option("-y, --yes", "do not ask before going ahead")
    .action(async (name, flags) => (await actions()).remove(name, flags));

  withJson(
    command("import <file>", "create and update subscriptions from a CSV file, or from - for standard input"),
  )
    .option("--dry-run", "show what would change, and store nothing")
    .option("--plan <plan>", "import only if it would do just what the dry run that gave this plan showed")
    .option("--encoding <name>", "the file's encoding if it is not Unicode, such as windows-1252")
    .option("--overwrite", "take every cell of an export, even where that undoes a change made since")
    .action(async (file, flags) => (await lists()).importCommand(file, flags));
  filtered(command("export [file]", "write subscriptions as CSV, to a file or to standard output")).action(
    async (file, flags) => (await lists()).exportCommand(file, flags),
  );

  addDeliveryCommands(program);
}
