import type { StreamEvents } from "@/lib/server/stream/model";
import { freezeClock, serverNow } from "../ui/clock";
import { createStore } from "../ui/store";
import { hasCode } from "./client";

export interface Outage {
  of: "database" | "server";
  since: string;
}

/** How fresh figures arrive. */
export const transport = createStore<"connecting" | "stream" | "polling">("connecting");

/** Set while they do not. */
export const outage = createStore<Outage | null>(null);
outage.subscribe(() => freezeClock(outage.get() !== null));

let streamSaysDown = false;

function begin(of: Outage["of"], since?: string | null): void {
  const current = outage.get();
  if (current?.of !== of)
    outage.set({ of, since: current?.since ?? since ?? new Date(serverNow()).toISOString() });
}

export function noteStatus(status: StreamEvents["status"]): void {
  const wasDown = streamSaysDown;
  streamSaysDown = status.database === "down";
  if (streamSaysDown) begin("database", status.since);
  else if (wasDown) outage.set(null);
}

export function noteReply(): void {
  if (!streamSaysDown || transport.get() !== "stream") outage.set(null);
}

export function noteFailure(error: unknown): void {
  if (hasCode(error, "unreachable")) begin("server");
  else if (hasCode(error, "unavailable")) begin("database");
}
