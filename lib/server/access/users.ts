import { and, eq, gt, isNotNull, ne, or, sql as raw, type SQL } from "drizzle-orm";
import { type Queryable } from "../../../db/connection";
import { iso, NOW, orm } from "../../../db/orm";
import { account, session } from "../../../db/schema/access";
import type { Page, PageQuery } from "../../model/api/common";
import { SignalboxError } from "../../model/errors";
import { didYouMean } from "../../model/text/suggest";
import { nameSchema } from "../../model/validate";
import { loadParts } from "../../runtime/feature";
import { decodeCursor, toPage } from "../paging";
import { refuseStaleEdit } from "../refuse-stale-edit";
import type { Call } from "../route";
import { proxyKey, userKey } from "./analysts/analyst-key";
import type { Identity } from "./identity";
import { endLinks, hasAdmin, withUsersLocked } from "./links";
import type { Role } from "./model/session";
import type { NewUser, User, UserPatch } from "./model/users";
import { hashPassword } from "./password";
import { endSessions } from "./sessions";
import { forgetGuesses } from "./throttle";

type UserCall<Body = unknown> = Call<{ name: string }, { force: boolean }, Body>;

const FOLDED_NAME = raw`lower(${account.name})`;

export function hasName(name: string): SQL {
  return raw`${FOLDED_NAME} = lower(${name}::text)`;
}

function read(sql: Queryable, where: SQL | undefined, limit: number): Promise<User[]> {
  const user = {
    name: account.name,
    role: account.role,
    hasPassword: isNotNull(account.passwordHash).mapWith(Boolean),
    createdAt: iso(account.createdAt),
    lastSeenAt: iso(account.lastSeenAt),
    sessions: orm(sql).$count(session, and(eq(session.accountId, account.id), gt(session.expiresAt, NOW))),
  };
  return orm(sql).select(user).from(account).where(where).orderBy(FOLDED_NAME).limit(limit);
}

export async function listUsers(sql: Queryable, { limit, cursor }: PageQuery): Promise<Page<User>> {
  const after = decodeCursor(nameSchema, cursor) ?? "";
  const users = await read(sql, raw`${FOLDED_NAME} > lower(${after}::text)`, limit + 1);
  return toPage(users, limit, (user) => user.name);
}

async function getUser(sql: Queryable, name: string): Promise<User> {
  const [user] = await read(sql, hasName(name), 1);
  if (user) return user;
  const names = (await read(sql, undefined, 1000)).map((each) => each.name);
  throw new SignalboxError("not_found", `There is no user "${name}".${didYouMean(name, names)}`);
}

/** Call it before `user` loses the role or the password. An admin with no password may have no way in. */
async function keepAnAdmin(tx: Queryable, user: User, { query, who }: UserCall): Promise<void> {
  if (user.role !== "admin" || query.force) return;
  const bySso = who?.via === "sso" ? isNotNull(account.lastSeenAt) : undefined;
  const canSignIn = user.hasPassword ? or(isNotNull(account.passwordHash), bySso) : undefined;
  const others = and(eq(account.role, "admin"), ne(account.name, user.name), canSignIn);
  if ((await orm(tx).$count(account, others)) > 0) return;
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

export async function createUser({
  sql,
  body,
  who,
  audit,
  features,
}: Call<unknown, unknown, NewUser>): Promise<User> {
  const { name, role, password } = body;
  const hash = password === undefined ? null : await hashPassword(password);
  return withUsersLocked(sql, async (tx) => {
    const detail = await endLinksAtFirstAdmin(tx, role, who);
    const [added] = await orm(tx)
      .insert(account)
      .values({ name, role, passwordHash: hash })
      .onConflictDoNothing()
      .returning();
    if (!added) throw new SignalboxError("conflict", `name: a user is already named "${name}"`);
    await forgetGuesses(tx, name);
    // From now on the proxy's word for this name means the user.
    for (const { move } of await loadParts(features, "ownedRows"))
      await move(tx, proxyKey(name), userKey(added.id));
    await audit(tx, { target: name, detail, after: { role, credential: credential(hash !== null) } });
    return getUser(tx, name);
  });
}

export async function changeUser(call: UserCall<UserPatch>): Promise<User> {
  const { sql, params, body, who, audit } = call;
  const hash = typeof body.password === "string" ? await hashPassword(body.password) : body.password;
  return withUsersLocked(sql, async (tx) => {
    const user = await getUser(tx, params.name);
    const { name } = user;
    const { role = user.role } = body;
    refuseStaleEdit(body.expected, [{ field: "role", before: user.role, after: role }]);
    if (role !== "admin" || (hash === null && user.hasPassword)) await keepAnAdmin(tx, user, call);
    audit.skip();
    if (role !== user.role) {
      const detail = await endLinksAtFirstAdmin(tx, role, who);
      await orm(tx).update(account).set({ role }).where(hasName(name));
      await audit(tx, {
        action: "user.set-role",
        target: name,
        detail,
        before: { role: user.role },
        after: { role },
      });
    }
    if (hash !== undefined) {
      const [changed] = await orm(tx)
        .update(account)
        .set({ passwordHash: hash })
        .where(hasName(name))
        .returning();
      const sessionsEnded = await endSessions(
        tx,
        raw`${session.accountId} = ${changed?.id}`,
        hash && who?.sessionId,
      );
      await forgetGuesses(tx, name);
      await audit(tx, {
        action: "user.set-password",
        target: name,
        detail: { sessionsEnded },
        before: { credential: credential(user.hasPassword) },
        after: { credential: hash && user.hasPassword ? "new password" : credential(hash !== null) },
      });
    }
    return getUser(tx, name);
  });
}

/** The user's sessions go too. Tokens that they made stay, since those belong to programs. */
export function removeUser(call: UserCall): Promise<void> {
  return withUsersLocked(call.sql, async (tx) => {
    const user = await getUser(tx, call.params.name);
    const { name, role, sessions } = user;
    await keepAnAdmin(tx, user, call);
    await orm(tx).delete(account).where(hasName(name));
    await call.audit(tx, { target: name, detail: { sessionsEnded: sessions }, before: { role } });
  });
}
