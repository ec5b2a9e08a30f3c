import { consoleUrl } from "../../model/api/url";
import type { Access } from "../access/access";
import { localPath } from "../access/local-path";
import { ANALYST_HOME, HAS_USERS_HEADER, mayOpen, ROLE_HEADER, SIGN_IN_PATH } from "../access/model/session";
import { signInByToken } from "../access/sign-in";
import type { ApiRequest } from "./call-route";
import { methodNotAllowed, withCookies } from "./responses";

const BUILD_ASSET = /^\/_next\/static(\/(?!\.\.?(\/|$))[\w.~@()[\]-]+)+$/;
const ICONS = ["/icon.svg", "/favicon.ico"];

function redirect(location: string, cookies: string[] = []): Response {
  return withCookies(new Response(null, { status: 303, headers: { location } }), cookies);
}

/** The answer to a request for a page that may not be shown, or nothing if it may. */
export async function guardPage(
  access: Access,
  { request, path, search }: ApiRequest,
): Promise<Response | undefined> {
  // Pages change nothing, so the renderer is never handed a body.
  if (request.method !== "GET" && request.method !== "HEAD")
    return methodNotAllowed("GET", "A page takes only GET.");
  if (BUILD_ASSET.test(path) || ICONS.includes(path)) return undefined;
  const { basePath } = access.settings;
  if (path !== SIGN_IN_PATH) {
    const who = await access.identify(request);
    if (who && mayOpen(who.role, path)) {
      request.headers[ROLE_HEADER] = who.role;
      return undefined;
    }
    if (who?.role === "analyst") return redirect(consoleUrl(ANALYST_HOME, { basePath }));
    const next = path + search === "/" ? null : localPath(basePath + path + search, basePath);
    return redirect(consoleUrl(SIGN_IN_PATH, { basePath, query: { next } }));
  }

  const query = new URLSearchParams(search);
  const token = query.get("token");
  if (token === null) {
    request.headers[HAS_USERS_HEADER] = String(await access.hasUsers().catch(() => true));
    return undefined;
  }
  // A sign-in link. Either way the token leaves the address bar.
  const next = query.get("next");
  const signedIn = await signInByToken(access, request, token);
  if (signedIn) return redirect(localPath(next, basePath), signedIn.cookies);
  return redirect(
    consoleUrl(SIGN_IN_PATH, { basePath, query: { failed: 1, next: next && localPath(next, basePath) } }),
  );
}
