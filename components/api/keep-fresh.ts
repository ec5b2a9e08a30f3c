import type { Query, QueryClient } from "@tanstack/react-query";
import { serverNow, syncClock } from "../ui/clock";
import { noteStatus, outage, transport } from "./connection";
import { joinStream, SILENCE_MS } from "./shared-stream";
import { isThrottled } from "./throttle";

const POLL_MS = 1000;

const CONNECT_MS = 1500;
const TICK_MS = 200;

/** Refetches live queries when the stream says so, and by polling when there is none. Returns its stop. */
export function keepFresh(client: QueryClient): () => void {
  // A change that arrives during a fetch stays here until that ends: none is missed, and none piles up.
  const dirty = new Set<Query>();
  let heardAt = performance.now();
  let polledAt = heardAt;

  function mark(resources?: readonly unknown[]): void {
    for (const query of client.getQueryCache().findAll({ type: "active" })) {
      if (query.meta?.live && (!resources || resources.includes(query.queryKey[0]))) dirty.add(query);
    }
  }

  function refetchDirty(): void {
    if (document.hidden) return;
    for (const query of dirty) {
      const { fetchStatus, dataUpdatedAt, errorUpdatedAt } = query.state;
      const ageMs = Math.abs(Date.now() - Math.max(dataUpdatedAt, errorUpdatedAt));
      const throttled = query.observers.every(({ options }) =>
        isThrottled(Number(options.meta?.everyMs), ageMs, serverNow()),
      );
      if (query.isActive() && (fetchStatus !== "idle" || throttled)) continue;
      dirty.delete(query);
      void client.refetchQueries({ queryKey: query.queryKey, exact: true, type: "active" });
    }
  }

  const leave = joinStream((message) => {
    if (message.name === "closed") return transport.set("polling");
    heardAt = performance.now();
    if (transport.get() !== "stream") mark();
    transport.set("stream");
    syncClock(message.data.now);
    if (message.name === "status") noteStatus(message.data);
    else mark(message.data.resources);
    refetchDirty();
  });

  const timer = setInterval(() => {
    const now = performance.now();
    if (now - heardAt > (transport.get() === "connecting" ? CONNECT_MS : SILENCE_MS))
      transport.set("polling");
    if ((transport.get() !== "stream" || outage.get()) && now - polledAt >= POLL_MS) {
      polledAt = now;
      mark();
    }
    refetchDirty();
  }, TICK_MS);

  // A hidden tab gives its stream up, so it may have missed changes.
  const markAll = (): void => mark();
  document.addEventListener("visibilitychange", markAll);

  return () => {
    document.removeEventListener("visibilitychange", markAll);
    clearInterval(timer);
    leave();
  };
}
