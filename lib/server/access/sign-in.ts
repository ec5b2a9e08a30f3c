import { timingSafeEqual } from "node:crypto";
import type { IncomingMessage } from "node:http";
import { transaction, type Sql } from "../../../db/connection";
import { actorOfUser } from "../../model/actors";
import { SignalboxError } from "../../model/errors";
import { writeAudit } from "../audit/write-audit";
import { overHttp, type Call } from "../route";
import type { Access } from "./access";
import type { Identity } from "./identity";
import type { Role } from "./model/session";
import { checkPassword, hashPassword } from "./password";
import { clientAddress } from "./proxies";
import { hashSecret, newSecret } from "./secrets";
import { nameBucket, ownBucket, returnGuess, strangerBuckets, takeGuess } from "./throttle";

export interface SignedIn {
  who: Identity;
  /** Values for `Set-Cookie`. */
  cookies: string[];
}

interface Account {
  id: string;
  name: string;
  role: Role;
  hash: string | null;
}

/** Signed with the password's hash, so that it holds for one user, and until that password changes. */
function browserMark(passwordHash: string, id = newSecret()): string {
  return `${id}.${hashSecret(id, passwordHash).toString("base64url")}`;
}

function knownBrowser(mark: string | undefined, account: Account | undefined): string | undefined {
  if (!mark || !account?.hash) return undefined;
  const [id] = mark.split(".");
  return timingSafeEqual(hashSecret(mark), hashSecret(browserMark(account.hash, id))) ? id : undefined;
}

async function readAccount(sql: Sql, name: string): Promise<Account | undefined> {
  const [account] = await sql<Account[]>`
    select id, name, role, password_hash as hash from signalbox.account where lower(name) = lower(${name}::text)`;
  return account;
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

  if (!(await checkPassword(password, account?.hash)) || !account?.hash) {
    const target = account?.name;
    await writeAudit(sql, { actor: "anonymous", action: "session.refuse", target, detail: { address } });
    return undefined;
  }
  await returnGuess(sql, buckets);
  const { id, hash } = account;
  const who: Identity = {
    actor: actorOfUser(account.name),
    role: account.role,
    via: "password",
    accountId: id,
  };
  return transaction(sql, async (tx) => {
    // The check took a while. A password that was reset meanwhile must not leave a session behind.
    const same =
      await tx`select from signalbox.account where id = ${id} and password_hash = ${hash} for update`;
    if (same.length === 0) return undefined;
    const session = await access.startSession(request, who, tx);
    if (!session) return undefined;
    return { who, cookies: [session, access.browserCookie.set(request, browserMark(hash, browser))] };
  });
}

/** Ends the user's other sessions, and gives the `Set-Cookie` value that keeps this browser known. */
export async function changeOwnPassword({
  sql,
  http,
  who,
  body,
  audit,
}: Call<unknown, unknown, { current: string; password: string }>): Promise<string> {
  const { access, request } = overHttp({ http });
  const account =
    who?.via === "password" ? await readAccount(sql, who.actor.replace(/^user:/, "")) : undefined;
  if (!account) throw new SignalboxError("conflict", "You did not sign in with a password.");
  const buckets = ownBucket(await nameBucket(sql, account.name), `session ${who?.sessionId}`);
  await takeGuess(sql, buckets);
  const wrong = new SignalboxError("invalid", "current: is not your password");
  if (!(await checkPassword(body.current, account.hash))) throw wrong;
  await returnGuess(sql, buckets);

  const hash = await hashPassword(body.password);
  await transaction(sql, async (tx) => {
    const changed = await tx`
      update signalbox.account set password_hash = ${hash} where id = ${account.id} and password_hash = ${account.hash}`;
    if (changed.count === 0) throw wrong;
    const ended = await tx`
      delete from signalbox.session where account_id = ${account.id} and id <> ${who?.sessionId ?? null}::int8`;
    await audit(tx, {
      target: account.name,
      detail: { sessionsEnded: ended.count },
      before: { credential: "password" },
      after: { credential: "new password" },
    });
  });
  return access.browserCookie.set(request, browserMark(hash));
}
