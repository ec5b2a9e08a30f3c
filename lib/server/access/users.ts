import { transaction, type Queryable } from "../../../db/connection";
import type { Page, PageQuery } from "../../model/api/common";
import { SignalboxError } from "../../model/errors";
import { didYouMean } from "../../model/suggest";
import { nameSchema } from "../../model/validate";
import { decodeCursor, toPage } from "../paging";
import { refuseStaleEdit } from "../refuse-stale-edit";
import type { Call } from "../route";
import type { Identity } from "./identity";
import { endLinks, hasAdmin, lockUsers } from "./links";
import type { Role } from "./model/session";
import type { NewUser, User, UserPatch } from "./model/users";
import { hashPassword } from "./password";
import { forgetGuesses } from "./throttle";

type Row = Omit<User, "createdAt" | "lastSeenAt"> & { createdAt: Date; lastSeenAt: Date | null };
type UserCall<Body = unknown> = Call<{ name: string }, { force: boolean }, Body>;

async function read(sql: Queryable, from: string, limit: number): Promise<User[]> {
  const rows = await sql<Row[]>`
    select name, role, password_hash is not null as "hasPassword", created_at as "createdAt",
      last_seen_at as "lastSeenAt",
      (select count(*)::int from signalbox.session where account_id = a.id and expires_at > now()) as sessions
    from signalbox.account a where lower(name) >= lower(${from}::text) order by lower(name) limit ${limit}::int`;
  return rows.map((row) => ({
    ...row,
    createdAt: row.createdAt.toISOString(),
    lastSeenAt: row.lastSeenAt?.toISOString() ?? null,
  }));
}

export async function listUsers(sql: Queryable, { limit, cursor }: PageQuery): Promise<Page<User>> {
  const after = decodeCursor(nameSchema, cursor);
  const users = (await read(sql, after ?? "", limit + 2)).filter(({ name }) => name !== after);
  return toPage(
    users,
    limit,
    (user) => user.name,
    (user) => user,
  );
}

async function getUser(sql: Queryable, name: string): Promise<User> {
  const [stored] = await sql<{ name: string }[]>`
    select name from signalbox.account where lower(name) = lower(${name}::text)`;
  const [user] = stored ? await read(sql, stored.name, 1) : [];
  if (user) return user;
  const names = (await read(sql, "", 1000)).map((each) => each.name);
  throw new SignalboxError("not_found", `There is no user "${name}".${didYouMean(name, names)}`);
}

/** Changes take turns, so that two admins cannot each remove the other. */
function inTurn<T>(sql: Queryable, work: (tx: Queryable) => Promise<T>): Promise<T> {
  return transaction(sql, async (tx) => {
    await lockUsers(tx);
    return work(tx);
  });
}

/** Call it before `user` loses the role or the password. An admin with no password may have no way in. */
async function keepAnAdmin(tx: Queryable, user: User, { query, who }: UserCall): Promise<void> {
  if (user.role !== "admin" || query.force) return;
  const others = await tx`
    select from signalbox.account where role = 'admin' and name <> ${user.name}
      and (password_hash is not null or last_seen_at is not null and ${who?.via === "sso"}::boolean
           or not ${user.hasPassword}::boolean)`;
  if (others.length > 0) return;
  throw new SignalboxError(
    "conflict",
    `${user.name} is the last admin who can sign in. Make another user an admin first, or force the change with --force (?force=true in the API).`,
    { details: { forceable: true } },
  );
}

/** Call it before a user is given `role`. It returns the detail for the audit row. */
async function endLinksAtFirstAdmin(
  tx: Queryable,
  role: Role,
  who?: Identity,
): Promise<Record<string, number>> {
  if (role !== "admin" || (await hasAdmin(tx))) return {};
  const ended = await endLinks(tx, who);
  return ended.linksEnded + ended.sessionsEnded > 0 ? ended : {};
}

function credential(hasPassword: boolean): string {
  return hasPassword ? "password" : "none";
}

export async function createUser({ sql, body, who, audit }: Call<unknown, unknown, NewUser>): Promise<User> {
  const { name, role, password } = body;
  const hash = password === undefined ? null : await hashPassword(password);
  return inTurn(sql, async (tx) => {
    const detail = await endLinksAtFirstAdmin(tx, role, who);
    const { count } = await tx`
      insert into signalbox.account (name, role, password_hash) values (${name}, ${role}, ${hash})
      on conflict do nothing`;
    if (count === 0) throw new SignalboxError("conflict", `name: a user is already named "${name}"`);
    await forgetGuesses(tx, name);
    await audit(tx, { target: name, detail, after: { role, credential: credential(hash !== null) } });
    return getUser(tx, name);
  });
}

export async function changeUser(call: UserCall<UserPatch>): Promise<User> {
  const { sql, params, body, who, audit } = call;
  const hash = typeof body.password === "string" ? await hashPassword(body.password) : body.password;
  return inTurn(sql, async (tx) => {
    const user = await getUser(tx, params.name);
    const { name } = user;
    const { role = user.role } = body;
    refuseStaleEdit(body.expected, [{ field: "role", before: user.role, after: role }]);
    if (role !== "admin" || (hash === null && user.hasPassword)) await keepAnAdmin(tx, user, call);
    audit.skip();
    if (role !== user.role) {
      const detail = await endLinksAtFirstAdmin(tx, role, who);
      await tx`update signalbox.account set role = ${role} where name = ${name}`;
      await audit(tx, {
        action: "user.set-role",
        target: name,
        detail,
        before: { role: user.role },
        after: { role },
      });
    }
    if (hash !== undefined) {
      await tx`update signalbox.account set password_hash = ${hash} where name = ${name}`;
      const ended = await tx`
        delete from signalbox.session where account_id = (select id from signalbox.account where name = ${name})
          and id is distinct from ${(hash && who?.sessionId) ?? null}::int8`;
      await forgetGuesses(tx, name);
      await audit(tx, {
        action: "user.set-password",
        target: name,
        detail: { sessionsEnded: ended.count },
        before: { credential: credential(user.hasPassword) },
        after: { credential: hash && user.hasPassword ? "new password" : credential(hash !== null) },
      });
    }
    return getUser(tx, name);
  });
}

/** The user's sessions go too. Tokens that they made stay, since those belong to programs. */
export function removeUser(call: UserCall): Promise<void> {
  return inTurn(call.sql, async (tx) => {
    const user = await getUser(tx, call.params.name);
    const { name, role, sessions } = user;
    await keepAnAdmin(tx, user, call);
    await tx`delete from signalbox.account where name = ${name}`;
    await call.audit(tx, { target: name, detail: { sessionsEnded: sessions }, before: { role } });
  });
}
