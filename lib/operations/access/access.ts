import { createHmac, randomBytes, timingSafeEqual } from "node:crypto";
import type { IncomingMessage } from "node:http";
import { transaction, type Sql } from "../../../db/connection";
import type { Session } from "../../model/api/session";
import { SignalboxError } from "../../model/errors";
import { writeAudit } from "../audit/write-audit";
import { readCookie, sessionCookie } from "./cookie";
import { createCredentialCache } from "./credential-cache";

const SESSION_SECONDS = 30 * 86_400;
const ADMIN: Session = { actor: "admin", role: "admin" };

export interface Access {
  /** Who sent the request, by its bearer token or else its cookie. */
  identify(request: IncomingMessage): Promise<Session | undefined>;
  /** Exchanges a token for a session, and gives the `Set-Cookie` value. */
  signIn(request: IncomingMessage, token: string): Promise<(Session & { cookie: string }) | undefined>;
  /** Ends the request's session, and gives the `Set-Cookie` value that removes it. */
  signOut(request: IncomingMessage): Promise<string>;
  /** A token for this start's sign-in link. The database's first is for good; later ones last 30 days. */
  issueToken(): Promise<string>;
}

export function bearerToken(request: IncomingMessage): string | undefined {
  return /^Bearer +(.+)$/i.exec(request.headers.authorization ?? "")?.[1];
}

function newSecret(): string {
  return randomBytes(32).toString("base64url");
}

export async function openAccess(sql: Sql, adminToken: string | undefined): Promise<Access> {
  // Keyed by SIGNALBOX_TOKEN, so that setting or changing it ends every earlier token and session.
  const hash = (secret: string): Buffer =>
    createHmac("sha256", adminToken ?? "")
      .update(secret)
      .digest();

  // Browsers share cookies between the ports of a host. Consoles that honour the same sessions must agree
  // on the cookie's name and all others must differ, so it comes from the database and the token.
  const [installed] = await sql<{ at: string }[]>`
    select extract(epoch from min(applied_at))::text as at from signalbox.migration`;
  const cookieName = `signalbox_${hash(`cookie ${installed?.at}`).toString("hex", 0, 4)}`;

  const lookUpIn = (table: "access_token" | "session") => async (key: Buffer) => {
    const [found] = await sql<Session[]>`
      select actor, role from signalbox.${sql(table)}
      where hash = ${key} and (expires_at is null or expires_at > now())`;
    return found;
  };
  const tokens = createCredentialCache(lookUpIn("access_token"));
  const sessions = createCredentialCache(lookUpIn("session"));

  async function checkToken(token: string): Promise<Session | undefined> {
    if (adminToken === undefined) return tokens.get(hash(token));
    return timingSafeEqual(hash(token), hash(adminToken)) ? ADMIN : undefined;
  }

  return {
    async identify(request): Promise<Session | undefined> {
      const token = bearerToken(request);
      if (token !== undefined) return checkToken(token);
      const secret = readCookie(request, cookieName);
      return secret ? sessions.get(hash(secret)) : undefined;
    },

    async signIn(request, token): ReturnType<Access["signIn"]> {
      const who = await checkToken(token.trim());
      if (!who) return undefined;
      const secret = newSecret();
      await transaction(sql, async (tx) => {
        await tx`
          insert into signalbox.session (hash, actor, role, expires_at)
          values (${hash(secret)}, ${who.actor}, ${who.role}, now() + ${SESSION_SECONDS} * interval '1 second')`;
        const detail = { address: request.socket.remoteAddress };
        await writeAudit(tx, { actor: who.actor, action: "session.sign-in", detail });
      });
      return { ...who, cookie: sessionCookie(request, cookieName, secret, SESSION_SECONDS) };
    },

    async signOut(request): Promise<string> {
      const key = hash(readCookie(request, cookieName) ?? "");
      await sql`delete from signalbox.session where hash = ${key}`;
      sessions.forget(key);
      return sessionCookie(request, cookieName, "", 0);
    },

    async issueToken(): Promise<string> {
      if (adminToken !== undefined) throw new SignalboxError("conflict", "SIGNALBOX_TOKEN is the only token");
      const token = newSecret();
      await sql`
        insert into signalbox.access_token (hash, actor, role, expires_at)
        select ${hash(token)}::bytea, ${ADMIN.actor}::text, ${ADMIN.role}::text,
               case when exists (select from signalbox.access_token) then now() + interval '30 days' end`;
      return token;
    },
  };
}
