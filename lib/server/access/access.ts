import { and, eq, isNotNull } from "drizzle-orm";
import { timingSafeEqual } from "node:crypto";
import type { IncomingMessage } from "node:http";
import { transaction, type Queryable, type Sql } from "../../../db/connection";
import { fromNow, NOW, orm } from "../../../db/orm";
import { accessToken, account, session } from "../../../db/schema/access";
import { writeAudit } from "../audit/write-audit";
import { Cookie } from "./identify/cookie";
import { CredentialCache } from "./identify/credential-cache";
import { lookUpProxied, lookUpSessions, lookUpTokens } from "./identify/look-up";
import { clientAddress, proxiedName } from "./identify/proxies";
import { ADMIN, type Identity } from "./identity";
import { createLinkToken, hasAdmin, TOKEN_IS_VALID, withUsersLocked } from "./links";
import { API_TOKEN_PREFIX, hashSecret, newSecret } from "./secrets";
import type { AccessSettings } from "./settings";

export interface Access {
  settings: Omit<AccessSettings, "adminToken">;
  sessionCookie: Cookie;
  /** Marks a browser as one that its user has signed in from. It admits nobody. */
  browserCookie: Cookie;
  /** Who sent the request: by its bearer token, else by a trusted proxy's header, else by its cookie. */
  identify(request: IncomingMessage): Promise<Identity | undefined>;
  checkToken(token: string): Promise<Identity | undefined>;
  /** Whether anyone can sign in with a password. */
  hasUsers(): Promise<boolean>;
  /** Gives the `Set-Cookie` value, or nothing if the token of `who` has just ended. */
  startSession(request: IncomingMessage, who: Identity, tx?: Queryable): Promise<string | undefined>;
  /** Has this console see a change of users, tokens or sessions at once. Others see it within a second. */
  refresh(): void;
  /** A token for this start's sign-in link, or nothing once there is an admin to sign in as. */
  issueToken(evenWithAdmin?: boolean): Promise<string | undefined>;
}

export function bearerToken(request: IncomingMessage): string | undefined {
  return /^Bearer +(.+)$/i.exec(request.headers.authorization ?? "")?.[1];
}

export async function openAccess(sql: Sql, { adminToken, ...settings }: AccessSettings): Promise<Access> {
  // Keyed by SIGNALBOX_TOKEN, so that setting or changing it ends every earlier sign-in link and session.
  const hash = (secret: string): Buffer => hashSecret(secret, adminToken);

  // Browsers share cookies between the ports of a host. Consoles that honour the same sessions must agree
  // on the cookie's name and all others must differ, so it comes from the database, the token and the prefix.
  const [installed] = await sql<{ at: string }[]>`
    select concat(extract(epoch from min(applied_at)), current_database()) as at from signalbox.migration`;
  const cookieName = `signalbox_${hash(`cookie ${installed?.at}${settings.basePath}`).toString("hex", 0, 4)}`;
  const sessionCookie = new Cookie(cookieName, settings.basePath, settings.sessionLifetimeMs);

  const tokens = new CredentialCache((keys) => lookUpTokens(sql, keys));
  const sessions = new CredentialCache((keys) => lookUpSessions(sql, keys));
  const proxied = new CredentialCache((keys) => lookUpProxied(sql, keys, settings.sso?.defaultRole));

  async function checkToken(token: string): Promise<Identity | undefined> {
    if (adminToken !== undefined && timingSafeEqual(hash(token), hash(adminToken))) return ADMIN;
    if (token.startsWith(API_TOKEN_PREFIX)) return tokens.get(hashSecret(token).toString("hex"));
    return tokens.get(hash(token).toString("hex"));
  }

  return {
    settings,
    sessionCookie,
    browserCookie: new Cookie(`${cookieName}_browser`, settings.basePath, 365 * 86_400_000),
    checkToken,
    hasUsers: async () => (await orm(sql).$count(account, isNotNull(account.passwordHash))) > 0,

    async identify(request): Promise<Identity | undefined> {
      const token = bearerToken(request);
      if (token !== undefined) return checkToken(token);
      const name = proxiedName(request, settings);
      const named = name === undefined ? undefined : await proxied.get(name);
      // Whoever the proxy names and we do not know may still sign in, which is how the first user gets added.
      if (named) return named;
      const secret = sessionCookie.read(request);
      return secret ? sessions.get(hash(secret).toString("hex")) : undefined;
    },

    async startSession(request, who, within = sql): Promise<string | undefined> {
      const secret = newSecret();
      const address = clientAddress(request, settings.proxies);
      return transaction(within, async (tx) => {
        const [db, { accountId, tokenId }] = [orm(tx), who];
        if (tokenId) {
          // The cache may be a second behind, and a session outlives the link that opened it.
          const valid = and(eq(accessToken.id, tokenId), TOKEN_IS_VALID);
          if ((await db.select().from(accessToken).where(valid).for("share")).length === 0) return undefined;
        }
        const userAgent = request.headers["user-agent"]?.slice(0, 300) ?? "";
        const expiresAt = fromNow(settings.sessionLifetimeMs);
        const [started] = await db
          .insert(session)
          .values({ hash: hash(secret), accountId, tokenId, address, userAgent, expiresAt })
          .returning();
        if (accountId) await db.update(account).set({ lastSeenAt: NOW }).where(eq(account.id, accountId));
        await writeAudit(tx, {
          actor: who.actor,
          action: "session.sign-in",
          target: started?.id,
          detail: { address, via: who.via },
          after: { role: who.role },
        });
        return sessionCookie.set(request, secret);
      });
    },

    refresh(): void {
      for (const cache of [tokens, sessions, proxied]) cache.expire();
    },

    issueToken: (evenWithAdmin) =>
      withUsersLocked(sql, async (tx) => {
        if (!evenWithAdmin && (await hasAdmin(tx))) return undefined;
        return (await createLinkToken(tx, "console", adminToken)).token;
      }),
  };
}
