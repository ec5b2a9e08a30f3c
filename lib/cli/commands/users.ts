import { validate } from "../../model/validate";
import type { ListedSession } from "../../server/access/model/session";
import { newUserSchema, type User } from "../../server/access/model/users";
import { withApi, type ApiFlags } from "../local-api";
import { print, printPage, printReply } from "../print";
import { readPassword } from "../read-password";

type Flags = ApiFlags & { force?: boolean };

export function listUsers(flags: Flags): Promise<void> {
  return withApi(flags, async (api) => {
    const page = { items: await api.all<User>("GET /users"), nextCursor: null };
    printPage(flags, page, ["NAME", "ROLE", "SIGNS IN WITH", "SESSIONS", "LAST SEEN"], (user) => [
      user.name,
      user.role,
      user.hasPassword ? "password" : "single sign-on",
      user.sessions,
      user.lastSeenAt ?? "never",
    ]);
  });
}

export async function addUser(
  name: string,
  flags: Flags & { role: string; password: boolean },
): Promise<void> {
  // Checked first, so that nobody types a password twice to learn of a wrong role.
  const user = validate(newUserSchema, { name, role: flags.role });
  const body = { ...user, password: flags.password ? await readPassword() : undefined };
  return withApi(flags, async (api) => {
    const added = await api.call<User>("POST /users", { body });
    printReply(flags, added, () => [`Added ${name} with the role ${added.role}.`]);
  });
}

function change(name: string, body: object, flags: Flags, done: (user: User) => string): Promise<void> {
  return withApi(flags, async (api) => {
    const input = { params: { name }, query: { force: flags.force }, body };
    printReply(flags, await api.call<User>("PATCH /users/:name", input), (user) => [done(user)]);
  });
}

export function setRole(name: string, role: string, flags: Flags): Promise<void> {
  return change(name, { role }, flags, (user) => `${user.name} now has the role ${user.role}.`);
}

export async function setPassword(name: string, flags: Flags): Promise<void> {
  const body = { password: await readPassword() };
  return change(name, body, flags, (user) => `Set the password of ${user.name}, and ended their sessions.`);
}

export function removeUser(name: string, flags: Flags): Promise<void> {
  return withApi(flags, async (api) => {
    await api.call("DELETE /users/:name", { params: { name }, query: { force: flags.force } });
    print([`Removed ${name}.`]);
  });
}

export function listSessions(flags: Flags): Promise<void> {
  return withApi(flags, async (api) => {
    const page = { items: await api.all<ListedSession>("GET /sessions"), nextCursor: null };
    printPage(flags, page, ["ID", "SIGNED IN AS", "ADDRESS", "LAST SEEN", "EXPIRES"], (session) => [
      session.id,
      session.actor,
      session.address,
      session.lastSeenAt,
      session.expiresAt,
    ]);
  });
}

export function revokeSession(id: string, flags: Flags): Promise<void> {
  return withApi(flags, async (api) => {
    await api.call("DELETE /sessions/:id", { params: { id } });
    print([`Revoked session ${id}.`]);
  });
}
