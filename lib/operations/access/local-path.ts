import { SIGN_IN_PATH } from "../../model/api/session";

const ORIGIN = "http://console.invalid";

/** Where to go after signing in: `next` if it is a page of this console, else the Overview. */
export function localPath(next: string | null | undefined): string {
  if (!next?.startsWith("/") || !URL.canParse(next, ORIGIN)) return "/";
  const url = new URL(next, ORIGIN);
  // `/.//host` has our origin, and a path that a browser would take for another.
  if (url.origin !== ORIGIN || url.pathname.startsWith("//") || url.pathname === SIGN_IN_PATH) return "/";
  return url.pathname + url.search + url.hash;
}
