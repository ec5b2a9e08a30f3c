import type { IncomingMessage } from "node:http";

export interface Cookie {
  name: string;
  read(request: IncomingMessage): string | undefined;
  /** The value for `Set-Cookie`. An empty `value` removes it. */
  set(request: IncomingMessage, value: string): string;
}

export function createCookie(name: string, basePath: string, lifetimeMs: number): Cookie {
  return {
    name,
    read(request): string | undefined {
      const pairs = (request.headers.cookie ?? "").split(";").map((pair) => pair.trim());
      return pairs.find((pair) => pair.startsWith(`${name}=`))?.slice(name.length + 1);
    },
    set(request, value): string {
      const seconds = value ? Math.round(lifetimeMs / 1000) : 0;
      const secure = String(request.headers["x-forwarded-proto"]).startsWith("https") ? "; Secure" : "";
      // `Lax` and not `Strict`, so that a link in a chat or a mail opens the console signed in.
      return `${name}=${value}; Path=${basePath || "/"}; Max-Age=${seconds}; HttpOnly; SameSite=Lax${secure}`;
    },
  };
}
