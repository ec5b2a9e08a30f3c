import type { Command } from "commander";
import { commandGroup } from "./command-group";
import { duration } from "./flags";

const JSON_FLAG = ["--json", "print JSON"] as const;
const FORCE_FLAG = ["--force", "even if no admin would be left"] as const;
const PASSWORD = "The password comes from a prompt or standard input";

export function addAccessCommands(program: Command): void {
  const user = commandGroup(program, "users", "manage the console's users and their sessions");
  const users = (): Promise<typeof import("./commands/users")> => import("./commands/users");

  user("list", "list the users")
    .option(...JSON_FLAG)
    .action(async (flags) => (await users()).listUsers(flags));
  user("add <name>", `add a user. ${PASSWORD}`)
    .option("--role <role>", "viewer, operator or admin", "viewer")
    .option("--no-password", "for one who comes through single sign-on")
    .option(...JSON_FLAG)
    .action(async (name, flags) => (await users()).addUser(name, flags));
  user("set-role <name> <role>", "make a user a viewer, an operator or an admin")
    .option(...FORCE_FLAG)
    .option(...JSON_FLAG)
    .action(async (name, role, flags) => (await users()).setRole(name, role, flags));
  user("set-password <name>", `set a user's password, and end their sessions. ${PASSWORD}`)
    .option(...JSON_FLAG)
    .action(async (name, flags) => (await users()).setPassword(name, flags));
  user("remove <name>", "remove a user, and end their sessions")
    .option(...FORCE_FLAG)
    .action(async (name, flags) => (await users()).removeUser(name, flags));
  user("link", "print a short-lived link that signs a browser in as an admin")
    .option(...JSON_FLAG)
    .action(async (flags) => (await import("./commands/sign-in-link")).printSignInLink(flags));
  user("sessions", "list the signed-in browsers")
    .option(...JSON_FLAG)
    .action(async (flags) => (await users()).listSessions(flags));
  user("revoke-session <id>", "sign one browser out").action(async (id, flags) =>
    (await users()).revokeSession(id, flags),
  );

  const token = commandGroup(program, "tokens", "manage API tokens");
  token("list", "list the tokens")
    .option(...JSON_FLAG)
    .action(async (flags) => (await import("./commands/tokens")).listTokens(flags));
  token("create <name>", "create a token, and print it this once")
    .requiredOption("--role <role>", "enqueue, viewer, operator or admin")
    .option("--expires-in <duration>", "such as 90d (default: never)", duration)
    .option(...JSON_FLAG)
    .action(async (name, flags) => (await import("./commands/tokens")).createToken(name, flags));
  token("revoke <token>", "revoke a token, by its name or id").action(async (which, flags) =>
    (await import("./commands/tokens")).revokeToken(which, flags),
  );
}
