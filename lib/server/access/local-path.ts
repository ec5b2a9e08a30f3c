import { consoleUrl, withoutBasePath } from "../../model/api/url";
import { SIGN_IN_PATH } from "./model/session";

const ORIGIN = "http://console.invalid";

/** Where to go after signing in: `next` if it is a page of this console, else the Overview. */
export function localPath(next: string | null | undefined, basePath: string): string {
  const overview = consoleUrl("/", { basePath });
  if (!next?.startsWith("/") || !URL.canParse(next, ORIGIN)) return overview;
  const url = new URL(next, ORIGIN);
  const path = withoutBasePath(url.pathname, basePath);
  // `/.//host` has our origin, and a path that a browser would take for another.
  if (url.origin !== ORIGIN || path.startsWith("//") || path === SIGN_IN_PATH) return overview;
  return (path === "/" ? overview : basePath + path) + url.search + url.hash;
}
