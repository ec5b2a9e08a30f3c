import { sql as raw, type Column, type SQL } from "drizzle-orm";
import type { Session } from "./model/session";

/** Who is asking, and the rows that vouch for it. */
export interface Identity extends Omit<Session, "demo" | "pglite"> {
  accountId?: string | null;
  tokenId?: string | null;
  sessionId?: string | null;
}

/** The holder of SIGNALBOX_TOKEN, or of a sign-in link. */
export const ADMIN: Identity = { actor: "admin", role: "admin", via: "token" };

/** A sign-in link's token has no name. */
export function actorOfToken(name: string | null | undefined): string {
  return name ? `token:${name}` : ADMIN.actor;
}

/** Whether the use of a user, token or session is due to be noted again. */
export function unseen({ lastSeenAt }: { lastSeenAt: Column }): SQL<boolean> {
  return raw`coalesce(${lastSeenAt} < now() - interval '1 minute', true)`;
}

export function toSession({ actor, role, via }: Identity): Session {
  return { actor, role, via };
}
