import type { Session } from "../../model/api/session";

/** Who is asking, and the rows that vouch for it. */
export interface Identity extends Omit<Session, "demo" | "pglite"> {
  accountId?: string | null;
  tokenId?: string | null;
  sessionId?: string | null;
}

/** The holder of SIGNALBOX_TOKEN, or of a sign-in link. */
export const ADMIN: Identity = { actor: "admin", role: "admin", via: "token" };

export function toSession({ actor, role, via }: Identity): Session {
  return { actor, role, via };
}
