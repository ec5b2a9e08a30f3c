import type { IncomingMessage } from "node:http";

export class Cookie {
  constructor(
    readonly name: string,
    private readonly basePath: string,
    private readonly lifetimeMs: number,
  ) {}

  read(request: IncomingMessage): string | undefined {
    const pairs = (request.headers.cookie ?? "").split(";").map((pair) => pair.trim());
    return pairs.find((pair) => pair.startsWith(`${this.name}=`))?.slice(this.name.length + 1);
  }

  /** The value for `Set-Cookie`. An empty `value` removes it. */
  set(request: IncomingMessage, value: string): string {
    const seconds = value ? Math.round(this.lifetimeMs / 1000) : 0;
    const secure = String(request.headers["x-forwarded-proto"]).startsWith("https") ? "; Secure" : "";
    // `Lax` and not `Strict`, so that a link in a chat or a mail opens the console signed in.
    return `${this.name}=${value}; Path=${this.basePath || "/"}; Max-Age=${seconds}; HttpOnly; SameSite=Lax${secure}`;
  }
}
