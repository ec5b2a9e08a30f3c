import type { IncomingMessage, RequestListener, ServerResponse } from "node:http";
import { withoutBasePath } from "../../model/api/url";
import type { ConsoleContext } from "../context";
import type { Route } from "../route";
import { callRoute, type ApiRequest } from "./call-route";
import { guardPage } from "./guard-page";
import { newPagePolicy } from "./page-policy";
import { faultResponse, send } from "./responses";

export type RenderPage = (request: IncomingMessage, response: ServerResponse) => Promise<void>;

const SECURITY_HEADERS = {
  // Whatever a route sends, a user's report included, can run no script if it is opened as a page.
  "content-security-policy": "default-src 'none'; frame-ancestors 'none'; sandbox allow-downloads",
  "cross-origin-resource-policy": "same-origin",
  "referrer-policy": "same-origin",
  "x-content-type-options": "nosniff",
  "x-frame-options": "DENY",
};

/**
 * Answers the API itself, and passes on to `renderPage` only the pages that the asker may see. It does without Hono,
 * whose adapter for Node cuts off a refused upload after 500 ms, and answers some paths before any guard of ours.
 */
export function createRequestListener(
  context: ConsoleContext,
  routes: readonly Route[],
  renderPage: RenderPage,
): RequestListener {
  async function answer(asked: ApiRequest, out: ServerResponse): Promise<Response | void> {
    const { request, path } = asked;
    if (!path.startsWith("/api/")) {
      const refusal = await guardPage(context.access, asked);
      if (refusal) return refusal;
      // Next takes the nonce for its scripts from the request.
      const policy = (request.headers["content-security-policy"] = newPagePolicy());
      out.setHeader("content-security-policy", policy);
      return renderPage(request, out);
    }

    if (path === "/api/health" && (request.method === "GET" || request.method === "HEAD")) {
      await context.probe`select`;
      return Response.json({ status: "ok" });
    }
    return callRoute(context, routes, asked);
  }

  return (request, out) => {
    for (const [name, value] of Object.entries(SECURITY_HEADERS)) out.setHeader(name, value);
    const url = (request.url = withoutBasePath(request.url ?? "/", context.access.settings.basePath));
    const [path = "/"] = url.split("?", 1);
    const gone = new AbortController();
    out.once("close", () => gone.abort());
    answer({ request, path, search: url.slice(path.length), signal: gone.signal }, out)
      .catch((error: unknown) => faultResponse(error, `${request.method} ${path}`, context.log))
      .then((response) => response && send(request, out, response))
      .catch(() => out.destroy());
  };
}
