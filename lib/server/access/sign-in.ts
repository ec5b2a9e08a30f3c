import { eq, sql as raw, type SQL } from "drizzle-orm";
import { timingSafeEqual } from "node:crypto";
import type { IncomingMessage } from "node:http";
import { transaction, type Sql } from "../../../db/connection";
import { orm } from "../../../db/orm";
import { account as accounts, session as sessions } from "../../../db/schema/access";
import { SignalboxError } from "../../model/errors";
import { writeAudit } from "../audit/write-audit";
import { overHttp, type Call } from "../route";
import type { Access } from "./access";
import { clientAddress } from "./identify/proxies";
import type { Identity } from "./identity";
import { actorOfUser } from "./model/actors";
import { checkPassword, hashPassword } from "./password";
import { hashSecret, newSecret } from "./secrets";
import { endSessions } from "./sessions";
import { nameBucket, ownBucket, returnGuess, strangerBuckets, takeGuess } from "./throttle";
import { hasName } from "./users";

export interface SignedIn {
  who: Identity;
  /** Values for `Set-Cookie`. */
  cookies: string[];
}

type PasswordChange = Record<"current" | "password", string>;
type Account = typeof accounts.$inferSelect;

/** Signed with the password's hash, so that it holds for one user, and until that password changes. */
function browserMark(passwordHash: string, id = newSecret()): string {
  return `${id}.${hashSecret(id, passwordHash).toString("base64url")}`;
}

function knownBrowser(mark: string | undefined, account: Account | undefined): string | undefined {
  if (!mark || !account?.passwordHash) return undefined;
  const [id] = mark.split(".");
  return timingSafeEqual(hashSecret(mark), hashSecret(browserMark(account.passwordHash, id)))
    ? id
    : undefined;
}

async function readAccount(sql: Sql, name: string): Promise<Account | undefined> {
  const [account] = await orm(sql).select().from(accounts).where(hasName(name));
  return account;
}

function unchanged({ id, passwordHash }: Account): SQL {
  return raw`${accounts.id} = ${id} and ${accounts.passwordHash} = ${passwordHash}`;
}

/** Nothing, for a token that is wrong or may only enqueue. */
export async function signInByToken(
  access: Access,
  request: IncomingMessage,
  token: string,
): Promise<SignedIn | undefined> {
  const who = await access.checkToken(token.trim());
  if (!who || who.role === "enqueue") return undefined;
  const session = await access.startSession(request, who);
  return session ? { who, cookies: [session] } : undefined;
}

/** A name that does not exist takes the same steps, and gets the same answer, as a wrong password. */
export async function signInByPassword(
  { sql, http }: Call,
  name: string,
  password: string,
): Promise<SignedIn | undefined> {
  const { access, request } = overHttp({ http });
  const address = clientAddress(request, access.settings.proxies);
  const [account, bucket] = await Promise.all([readAccount(sql, name.trim()), nameBucket(sql, name.trim())]);
  const browser = knownBrowser(access.browserCookie.read(request), account);
  const buckets = browser ? ownBucket(bucket, browser) : strangerBuckets(bucket, address);
  await takeGuess(sql, buckets);

  if (!(await checkPassword(password, account?.passwordHash)) || !account?.passwordHash) {
    const target = account?.name;
    await writeAudit(sql, { actor: "anonymous", action: "session.refuse", target, detail: { address } });
    return undefined;
  }
  await returnGuess(sql, buckets);
  const { id, passwordHash: hash } = account;
  const who: Identity = {
    actor: actorOfUser(account.name),
    role: account.role,
    via: "password",
    accountId: id,
  };
  return transaction(sql, async (tx) => {
    // The check took a while. A password that was reset meanwhile must not leave a session behind.
    const same = await orm(tx).select().from(accounts).where(unchanged(account)).for("update");
    if (same.length === 0) return undefined;
    const session = await access.startSession(request, who, tx);
    if (!session) return undefined;
    return { who, cookies: [session, access.browserCookie.set(request, browserMark(hash, browser))] };
  });
}

/** Ends the user's other sessions, and gives the `Set-Cookie` value that keeps this browser known. */
export async function changeOwnPassword(call: Call<unknown, unknown, PasswordChange>): Promise<string> {
  const { sql, who, body, audit } = call;
  const { access, request } = overHttp(call);
  const account =
    who?.via === "password" ? await readAccount(sql, who.actor.replace(/^user:/, "")) : undefined;
  if (!account) throw new SignalboxError("conflict", "You did not sign in with a password.");
  const buckets = ownBucket(await nameBucket(sql, account.name), `session ${who?.sessionId}`);
  await takeGuess(sql, buckets);
  const wrong = new SignalboxError("invalid", "current: is not your password");
  if (!(await checkPassword(body.current, account.passwordHash))) throw wrong;
  await returnGuess(sql, buckets);

  const hash = await hashPassword(body.password);
  await transaction(sql, async (tx) => {
    const changed = await orm(tx)
      .update(accounts)
      .set({ passwordHash: hash })
      .where(unchanged(account))
      .returning();
    if (changed.length === 0) throw wrong;
    const sessionsEnded = await endSessions(tx, eq(sessions.accountId, account.id), who?.sessionId);
    await audit(tx, {
      target: account.name,
      detail: { sessionsEnded },
      before: { credential: "password" },
      after: { credential: "new password" },
    });
  });
  return access.browserCookie.set(request, browserMark(hash));
}
