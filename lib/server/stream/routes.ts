import type { Identity } from "../access/identity";
import { ANALYST_RESOURCES } from "../access/model/session";
import { overHttp, route, type HttpCall } from "../route";
import { HEARTBEAT_MS, type StreamEvents } from "./model";

/** A client that has stopped reading is dropped once this many events wait for it. */
const MAX_UNREAD_EVENTS = 100;

const HEADERS = {
  "content-type": "text/event-stream; charset=utf-8",
  // These two keep compressing and buffering proxies from holding events back.
  "cache-control": "no-cache, no-store, no-transform",
  "x-accel-buffering": "no",
};

function asHeardBy(who: Identity | undefined, data: StreamEvents[keyof StreamEvents]): object | undefined {
  if (who?.role !== "analyst" || !("resources" in data)) return data;
  const resources = data.resources.filter((resource) => ANALYST_RESOURCES.includes(resource));
  return resources.length > 0 ? { ...data, resources } : undefined;
}

function openStream(
  { access, changes, request }: HttpCall,
  opener: Identity | undefined,
): ReadableStream<Uint8Array> {
  let listener = opener;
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
          (who) => (who ? (listener = who) : close()),
          () => undefined,
        );
      }, HEARTBEAT_MS);
      unsubscribe = changes.subscribe({
        close,
        send(name, data): void {
          const heard = asHeardBy(listener, data);
          if ((controller.desiredSize ?? 0) < -MAX_UNREAD_EVENTS) close();
          else if (heard)
            controller.enqueue(Buffer.from(`event: ${name}\ndata: ${JSON.stringify(heard)}\n\n`));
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
    description:
      "The events say what to fetch again. `change` has `{ resources, now }`, where a resource is the first " +
      "segment of a path, such as `jobs`. It is sent on a change, at most twice a second, and names every " +
      "resource every 5 s. `status` has `{ database, since, now }`, where `database` is `up` or `down`. It is " +
      "sent first, every 5 s, and when the database is lost or back.",
    produces: "text/event-stream",
    role: "viewer",
    analysts: true,
    handle: async (call) => new Response(openStream(overHttp(call), call.who), { headers: HEADERS }),
  }),
];
