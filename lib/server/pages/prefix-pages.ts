import type { IncomingMessage, ServerResponse } from "node:http";
import { BASE_PATH_GLOBAL } from "../../model/api/url";

// Next fixes `basePath` when it builds, and ours is chosen at run time. So Next is told nothing: it gets requests
// without the prefix, as it would after a rewrite, and `url()` adds the prefix to our own links. That leaves the
// addresses of the build's assets in pages, which are mended here on the way out. Styles name their fonts relatively.

const ASSET = /(?<=["<])\/_next\/static\//g;
const DATA_SCRIPT = /(<script[^>]*>self\.__next_f\.push\(\[1,")(.*?)("\]\)<\/script>)/g;

/** A page's data is cut among several scripts at any byte, so an address may be in two of them. */
function joinData(html: string): string {
  const scripts = [...html.matchAll(DATA_SCRIPT)];
  return html.replace(DATA_SCRIPT, (_script, open: string, _data, close: string, at: number) =>
    at === scripts[0]?.index ? open + scripts.map((script) => script[2]).join("") + close : "",
  );
}

export function prefixPage(page: string, basePath: string): string {
  if (!page.startsWith("<!DOCTYPE html>")) return page.replace(ASSET, `${basePath}$&`);
  const nonce = / nonce="[^"]*"/.exec(page)?.[0] ?? "";
  const globals = { [BASE_PATH_GLOBAL]: basePath, TURBOPACK_CHUNK_BASE_PATH: `${basePath}/_next/` };
  // First in the page, since the other scripts run as soon as they arrive.
  return joinData(page)
    .replace(ASSET, `${basePath}$&`)
    .replace("<head>", `<head><script${nonce}>Object.assign(self,${JSON.stringify(globals)})</script>`);
}

/** Has what Next then writes to `response` fit a console under `basePath`. */
export function servePrefixed(request: IncomingMessage, response: ServerResponse, basePath: string): void {
  const [path = "/"] = (request.url ?? "/").split("?", 1);
  if (path.startsWith("/_next/static/")) return;
  // The page has to be read here. A proxy may still compress it.
  delete request.headers["accept-encoding"];
  // The router in the browser takes a route's parameters from this path.
  if (request.headers.rsc) response.setHeader("x-nextjs-rewritten-path", path);

  const [setHeader, end] = [response.setHeader.bind(response), response.end.bind(response)];
  response.setHeader = (name, value): ServerResponse => {
    if (/^(content-length|refresh)$/i.test(name)) return response;
    if (/^location$/i.test(name)) return setHeader(name, String(value).replace(/^\//, `${basePath}/`));
    return setHeader(name, /^link$/i.test(name) ? String(value).replace(ASSET, `${basePath}$&`) : value);
  };

  const chunks: Buffer[] = [];
  const keep = (chunk: unknown): void => {
    if (typeof chunk === "string" || chunk instanceof Uint8Array) chunks.push(Buffer.from(chunk));
  };
  response.write = (chunk: unknown): boolean => {
    keep(chunk);
    return true;
  };
  response.end = (chunk?: unknown): ServerResponse => {
    keep(chunk);
    // As single bytes, which leaves an image or any other character as it is.
    return end(prefixPage(Buffer.concat(chunks.splice(0)).toString("latin1"), basePath), "latin1");
  };
}
