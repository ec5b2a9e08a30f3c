import type { Command } from "commander";
import { commandGroup, databaseCommand } from "./command-group";
import type * as Bulk from "./commands/bulk";
import type * as Actions from "./commands/job-actions";
import type * as Jobs from "./commands/jobs";
import { withBulk, withFilters, withJson, withPaging } from "./filters";

const jobs = (): Promise<typeof Jobs> => import("./commands/jobs");
const actions = (): Promise<typeof Actions> => import("./commands/job-actions");
const bulk = (): Promise<typeof Bulk> => import("./commands/bulk");

const ACTIONS = [
  ["kill", "kill running jobs, by id or by filter"],
  ["cancel", "cancel waiting jobs, by id or by filter"],
  ["rerun", "rerun finished jobs, by id or by filter"],
] as const;

export function addJobCommands(program: Command): void {
  const command = commandGroup(program, "jobs", "list jobs with why they wait, and act on them");

  withPaging(withFilters(command("list", "list jobs, the newest first"), "jobs"))
    .option("--waiting", "only those that wait, the earliest due first")
    .action(async (flags) => (await jobs()).list(flags));
  withJson(command("show <id>", "show a job, why it waits, and its attempts with their logs")).action(
    async (id, flags) => (await jobs()).show(id, flags),
  );
  withJson(command("run-now <id>", "make a waiting job due")).action(async (id, flags) =>
    (await actions()).makeDue(id, flags),
  );
  withJson(command("priority <id> <priority>", "change a waiting job's priority; lower runs first")).action(
    async (id, priority, flags) => (await actions()).prioritise(id, priority, flags),
  );

  withJson(databaseCommand(program, "stack <id>", "show the line of code that a running job is at")).action(
    async (id, flags) => (await jobs()).stack(id, flags),
  );
  for (const [action, description] of ACTIONS) {
    const usage = `${action} [ids...]`;
    for (const each of [databaseCommand(program, usage, description), command(usage, description)])
      withBulk(each, "jobs").action(async (ids, flags) => (await actions()).act(action, ids, flags));
  }

  const bulks = commandGroup(program, "bulk", "list, follow and stop bulk actions");
  withPaging(bulks("list", "list bulk actions, the newest first")).action(async (flags) =>
    (await bulk()).list(flags),
  );
  withJson(bulks("follow <id>", "carry a bulk action on, and show its progress")).action(async (id, flags) =>
    (await bulk()).follow(id, flags),
  );
  withJson(bulks("stop <id>", "stop a bulk action; what it has done stays done")).action(async (id, flags) =>
    (await bulk()).stop(id, flags),
  );
}
