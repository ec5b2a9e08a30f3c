import type { Command } from "commander";
import { commandGroup } from "./command-group";
import { withJson } from "./filters";

const ACTIONS = {
  pause: "have a node take no more jobs",
  resume: "have a paused or drained node take jobs again",
  drain: "have a node finish its running jobs and take no more",
  restart: "replace a node's workers",
};

export function addNodeCommands(program: Command): void {
  const command = commandGroup(program, "nodes", "list, pause, drain and restart nodes");
  withJson(command("list", "list nodes, and what their workers are running")).action(async (flags) =>
    (await import("./commands/nodes")).list(flags),
  );
  for (const [action, description] of Object.entries(ACTIONS)) {
    withJson(command(`${action} <name>`, description)).action(async (name, flags) =>
      (await import("./commands/nodes")).control(action, name, flags),
    );
  }
}
