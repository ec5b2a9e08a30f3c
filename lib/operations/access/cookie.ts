import type { IncomingMessage } from "node:http";

export function readCookie(request: IncomingMessage, name: string): string | undefined {
  const pairs = (request.headers.cookie ?? "").split(";").map((pair) => pair.trim());
  return pairs.find((pair) => pair.startsWith(`${name}=`))?.slice(name.length + 1);
}

/** `Lax` and not `Strict`, so that a link in a chat or a mail opens the console signed in. */
export function sessionCookie(
  request: IncomingMessage,
  name: string,
  value: string,
  seconds: number,
): string {
  const secure = String(request.headers["x-forwarded-proto"]).startsWith("https");
  return `${name}=${value}; Path=/; Max-Age=${seconds}; HttpOnly; SameSite=Lax${secure ? "; Secure" : ""}`;
}
