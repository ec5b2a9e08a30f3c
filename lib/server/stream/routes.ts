import { overHttp, route, type HttpCall } from "../route";
import { HEARTBEAT_MS } from "./model";

/** A client that has stopped reading is dropped once this many events wait for it. */
const MAX_UNREAD_EVENTS = 100;

const HEADERS = {
  "content-type": "text/event-stream; charset=utf-8",
  // These two keep compressing and buffering proxies from holding events back.
  "cache-control": "no-cache, no-store, no-transform",
  "x-accel-buffering": "no",
};

function openStream({ access, changes, request }: HttpCall): ReadableStream<Uint8Array> {
  let open = true;
  let unsubscribe: (() => void) | undefined;
  let recheck: NodeJS.Timeout | undefined;

  function leave(): void {
    open = false;
    clearInterval(recheck);
    unsubscribe?.();
  }

  return new ReadableStream({
    start(controller): void {
      function close(): void {
        if (open) controller.close();
        leave();
      }
      // Headers leave only with the first chunk.
      controller.enqueue(Buffer.from("retry: 1000\n\n"));
      // Signing out ends the stream. An outage does not, since the stream is what reports it.
      recheck = setInterval(() => {
        access.identify(request).then(
          (who) => who ?? close(),
          () => undefined,
        );
      }, HEARTBEAT_MS);
      unsubscribe = changes.subscribe({
        close,
        send(name, data): void {
          if ((controller.desiredSize ?? 0) < -MAX_UNREAD_EVENTS) close();
          else controller.enqueue(Buffer.from(`event: ${name}\ndata: ${JSON.stringify(data)}\n\n`));
        },
      });
    },
    cancel: leave,
  });
}

export const streamRoutes = [
  route({
    method: "GET",
    path: "/stream",
    summary: "Follow changes as server-sent events",
    produces: "text/event-stream",
    role: "viewer",
    handle: async (call) => new Response(openStream(overHttp(call)), { headers: HEADERS }),
  }),
];
