import { SignalboxError } from "../../model/errors";
import type { serverRoutes } from "../../server/routes";
import type { AddCommand, CommandLine } from "../toolkit/command";
import { duration } from "../toolkit/flags";
import { say } from "../toolkit/output";
import { print } from "../toolkit/print";
import { readPassword } from "./read-password";

const FORCE_FLAG = ["--force", "even if no admin would be left"] as const;
const PASSWORD = "The password comes from a prompt or standard input";

function addUserCommands(command: AddCommand<typeof serverRoutes>): void {
  command("list", "list the users")
    .json("print JSON")
    .run(async ({ all, printPage }) =>
      printPage(
        await all("GET /users"),
        ["NAME", "ROLE", "SIGNS IN WITH", "SESSIONS", "LAST SEEN"],
        (user) => [
          user.name,
          user.role,
          user.hasPassword ? "password" : "single sign-on",
          user.sessions,
          user.lastSeenAt ?? "never",
        ],
      ),
    );
  command("add <name>", `add a user. ${PASSWORD}`)
    .option("--role <role>", "analyst, viewer, operator or admin", "viewer")
    .option("--no-password", "for one who comes through single sign-on")
    .json("print JSON")
    .prepare(async (name: string, flags: { role: string; password: boolean }) => {
      const { validate } = await import("../../model/validate");
      const { newUserSchema } = await import("../../server/access/model/users");
      // Checked first, so that nobody types a password twice to learn of a wrong role.
      const user = validate(newUserSchema, { name, role: flags.role });
      const body = { ...user, password: flags.password ? await readPassword() : undefined };
      return async ({ call, printReply }) =>
        printReply(await call("POST /users", { body }), ({ role }) => [
          `Added ${name} with the role ${role}.`,
        ]);
    });
  command("set-role <name> <role>", "make a user an analyst, a viewer, an operator or an admin")
    .option(...FORCE_FLAG)
    .json("print JSON")
    .run(async ({ call, printReply }, name: string, role: string, { force }: { force?: boolean }) => {
      const user = await call("PATCH /users/:name", { params: { name }, query: { force }, body: { role } });
      printReply(user, () => [`${user.name} now has the role ${user.role}.`]);
    });
  command("set-password <name>", `set a user's password, and end their sessions. ${PASSWORD}`)
    .json("print JSON")
    .prepare(async (name: string) => {
      const body = { password: await readPassword() };
      return async ({ call, printReply }) => {
        const user = await call("PATCH /users/:name", { params: { name }, body });
        printReply(user, () => [`Set the password of ${user.name}, and ended their sessions.`]);
      };
    });
  command("remove <name>", "remove a user, and end their sessions")
    .option(...FORCE_FLAG)
    .run(async ({ call }, name: string, { force }: { force?: boolean }) => {
      await call("DELETE /users/:name", { params: { name }, query: { force } });
      print([`Removed ${name}.`]);
    });
  command("link", "print a short-lived link that signs a browser in as an admin")
    .json("print JSON")
    .run(async (context) => (await import("./sign-in-link")).printSignInLink(context));
  command("sessions", "list the signed-in browsers")
    .json("print JSON")
    .run(async ({ all, printPage }) =>
      printPage(
        await all("GET /sessions"),
        ["ID", "SIGNED IN AS", "ADDRESS", "LAST SEEN", "EXPIRES"],
        ({ id, actor, address, lastSeenAt, expiresAt }) => [id, actor, address, lastSeenAt, expiresAt],
      ),
    );
  command("revoke-session <id>", "sign one browser out").run(async ({ call }, id: string) => {
    await call("DELETE /sessions/:id", { params: { id } });
    print([`Revoked session ${id}.`]);
  });
}

function addTokenCommands(command: AddCommand<typeof serverRoutes>): void {
  command("list", "list the tokens")
    .json("print JSON")
    .run(async ({ all, printPage }) =>
      printPage(
        await all("GET /tokens"),
        ["ID", "NAME", "ROLE", "CREATED BY", "EXPIRES", "LAST USED"],
        (token) => [
          token.id,
          token.name ?? "(sign-in link)",
          token.role,
          token.createdBy,
          token.expired ? "expired" : (token.expiresAt ?? "never"),
          token.lastUsedAt ?? "never",
        ],
      ),
    );
  command("create <name>", "create a token, and print it this once")
    .requiredOption("--role <role>", "enqueue, analyst, viewer, operator or admin")
    .option("--expires-in <duration>", "such as 90d (default: never)", duration)
    .json("print JSON")
    .run(async ({ call, json, printReply }, name: string, flags: { role: string; expiresIn?: string }) => {
      const body = { name, role: flags.role, expiresIn: flags.expiresIn };
      // The token is alone on standard output, for `$(signalbox tokens create ...)`.
      printReply(await call("POST /tokens", { body }), ({ token }) => [token]);
      if (!json) say("Copy it now: it cannot be shown again.");
    });
  command("revoke <token>", "revoke a token, by its name or id").run(async ({ all, call }, which: string) => {
    const { items } = await all("GET /tokens");
    const token = items.find(({ name }) => name === which) ?? items.find(({ id }) => id === which);
    if (!token) {
      const { didYouMean } = await import("../../model/text/suggest");
      const names = items.flatMap(({ name }) => name ?? []);
      throw new SignalboxError("not_found", `There is no token "${which}".${didYouMean(which, names)}`);
    }
    await call("DELETE /tokens/:id", { params: { id: token.id } });
    print([`Revoked token ${token.name ?? token.id}.`]);
  });
}

export function addAccessCommands(cli: CommandLine): void {
  addUserCommands(cli.group("users", "manage the console's users and their sessions"));
  addTokenCommands(cli.group("tokens", "manage API tokens"));
}
