import { actorOfUser } from "../../model/actors";
import type { Session } from "./model/session";

/** Who is asking, and the rows that vouch for it. */
export interface Identity extends Omit<Session, "demo" | "pglite"> {
  accountId?: string | null;
  tokenId?: string | null;
  sessionId?: string | null;
}

/** The holder of SIGNALBOX_TOKEN, or of a sign-in link. */
export const ADMIN: Identity = { actor: "admin", role: "admin", via: "token" };

/** For a row whose `actor` is a user's name unless it came by a token. */
export function actorOf({ actor, via }: Pick<Session, "actor" | "via">): string {
  return via === "token" ? actor : actorOfUser(actor);
}

export function toSession({ actor, role, via }: Identity): Session {
  return { actor, role, via };
}
