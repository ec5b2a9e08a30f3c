import type { IncomingMessage } from "node:http";
import { SignalboxError } from "../../model/errors";
import { bearerToken } from "./access";
import type { Identity } from "./identity";
import { refusalFor, type TokenRole } from "./model/session";

export function requireSignedIn(who: Identity | undefined): Identity {
  if (!who) {
    throw new SignalboxError(
      "unauthorized",
      'Sign in, or send a valid token in the header "Authorization: Bearer <token>".',
    );
  }
  return who;
}

/** Who is asking, if a route that needs `role` admits them. */
export function requireRole(asker: Identity | undefined, role: TokenRole, analysts = false): Identity {
  const who = requireSignedIn(asker);
  const refusal = refusalFor(who.role, analysts && who.role === "analyst" ? "analyst" : role);
  if (refusal) throw new SignalboxError("forbidden", refusal);
  return who;
}

/**
 * Refuses a change that a page of another origin asked for. `SameSite` is not enough, since another port or
 * subdomain is the same site. A browser never adds a bearer token by itself, so a request with one is safe.
 */
export function refuseCrossOrigin(request: IncomingMessage): void {
  if (bearerToken(request) === undefined && isCrossOrigin(request)) {
    throw new SignalboxError("forbidden", "A page of another origin cannot act on this console.");
  }
}

function isCrossOrigin({ headers }: IncomingMessage): boolean {
  const site = headers["sec-fetch-site"];
  if (site !== undefined) return site !== "same-origin" && site !== "none";
  // Over plain HTTP to a remote host, browsers send only `Origin`. With neither, the client is no browser.
  if (headers.origin === undefined) return false;
  if (!URL.canParse(headers.origin)) return true;
  const { host } = new URL(headers.origin);
  return host !== headers.host && host !== headers["x-forwarded-host"];
}
