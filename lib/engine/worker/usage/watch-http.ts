import { subscribe } from "node:diagnostics_channel";
import type { ClientRequest, IncomingMessage } from "node:http";
import { PART } from "../../../model/time-parts";
import { currentOrigin } from "../origin";
import type { EndWait } from "./stopwatch";

const HOST_LENGTH = 255;

interface FetchRequest {
  origin?: string | URL;
}

/** With its port, and nothing else of the address: a path may hold a secret. */
function partOf(url: string): string {
  return PART.http + (URL.canParse(url) ? new URL(url).host.slice(0, HOST_LENGTH) : "");
}

/** Has the stopwatch of a sampled job time its requests by `fetch` and `node:http`, from their start to their last byte. */
export function watchHttp(): void {
  const timed = new WeakMap<object, EndWait>();

  subscribe("undici:request:create", (message) => {
    const stopwatch = currentOrigin()?.stopwatch;
    if (!stopwatch) return;
    const { request } = message as { request: FetchRequest };
    timed.set(request, stopwatch.wait(partOf(String(request.origin))));
  });
  for (const name of ["undici:request:trailers", "undici:request:error"])
    subscribe(name, (message) => timed.get((message as { request: object }).request)?.());

  // The first is told of an upload before its end, and older versions of Node lack it.
  for (const name of ["http.client.request.created", "http.client.request.start"]) {
    subscribe(name, (message) => {
      const stopwatch = currentOrigin()?.stopwatch;
      const { request } = message as { request: ClientRequest };
      if (!stopwatch || timed.has(request)) return;
      const host = String(request.getHeader("host") ?? request.host);
      const end = stopwatch.wait(partOf(`${request.protocol}//${host}`));
      timed.set(request, end);
      request.once("close", end);
    });
  }
  // A reply that nobody reads never closes, and what the job does next is not the host's doing.
  subscribe("http.client.response.finish", (message) => {
    const { request, response } = message as { request: ClientRequest; response: IncomingMessage };
    const end = timed.get(request);
    if (end) setImmediate(() => isUnread(response) && end());
  });
}

function isUnread(response: IncomingMessage): boolean {
  return (
    response.complete ||
    (!response.readableFlowing && response.listenerCount("readable") === 0 && !response.readableDidRead)
  );
}
