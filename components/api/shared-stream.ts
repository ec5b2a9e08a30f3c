import { API_PREFIX } from "@/lib/model/api/url";
import { HEARTBEAT_MS, type StreamEvents } from "@/lib/server/stream/model";
import { url } from "./url";

export type StreamMessage =
  | { [Name in keyof StreamEvents]: { name: Name; data: StreamEvents[Name] } }[keyof StreamEvents]
  | { name: "closed" };

export const SILENCE_MS = HEARTBEAT_MS * 2.5;
const REOPEN_MS = 2000;

/** Keeps a stream open until `signal` aborts, reopening one that fails or falls silent. */
function holdStream(streamUrl: string, emit: (message: StreamMessage) => void, signal: AbortSignal): void {
  let source: EventSource;
  let timer: ReturnType<typeof setTimeout>;
  function after(ms: number, step: () => void): void {
    clearTimeout(timer);
    timer = setTimeout(step, ms);
  }
  function fail(): void {
    source.close();
    emit({ name: "closed" });
    after(REOPEN_MS, open);
  }
  function open(): void {
    source = new EventSource(streamUrl);
    source.onerror = fail;
    after(SILENCE_MS, fail);
    for (const name of ["status", "change"] as const) {
      source.addEventListener(name, (event: MessageEvent<string>) => {
        after(SILENCE_MS, fail);
        emit({ name, data: JSON.parse(event.data) as unknown } as StreamMessage);
      });
    }
  }
  open();
  signal.addEventListener("abort", () => {
    clearTimeout(timer);
    source.close();
  });
}

/**
 * A browser allows a host six HTTP/1.1 connections, so a stream in each tab would hang the seventh. One
 * visible tab holds the stream and relays it to the others. Returns the function that leaves.
 */
export function joinStream(onMessage: (message: StreamMessage) => void): () => void {
  const streamUrl = url(`${API_PREFIX}/stream`);
  const channel = new BroadcastChannel(streamUrl);
  channel.onmessage = (event: MessageEvent<StreamMessage>) => onMessage(event.data);
  const emit = (message: StreamMessage): void => {
    channel.postMessage(message);
    onMessage(message);
  };

  // Locks exist only on HTTPS and localhost. Elsewhere the focused tab leads, and with none focused all poll.
  const locks = navigator.locks as LockManager | undefined;
  let claim: AbortController | null = null;
  function reconsider(): void {
    const wanted = !document.hidden && (locks !== undefined || document.hasFocus());
    if (wanted === (claim !== null)) return;
    claim?.abort();
    claim = wanted ? new AbortController() : null;
    if (!claim) {
      if (!locks) emit({ name: "closed" });
      return;
    }
    const { signal } = claim;
    if (!locks) return holdStream(streamUrl, emit, signal);
    const lead = (): Promise<unknown> | undefined => {
      if (signal.aborted) return undefined;
      holdStream(streamUrl, emit, signal);
      return new Promise((resolve) => signal.addEventListener("abort", resolve));
    };
    // It rejects when the tab is hidden before it gets the lock, and then has nothing to undo.
    locks.request(streamUrl, { signal }, lead).catch(() => undefined);
  }

  const listening = new AbortController();
  document.addEventListener("visibilitychange", reconsider, listening);
  window.addEventListener("focus", reconsider, listening);
  window.addEventListener("blur", reconsider, listening);
  reconsider();
  return () => {
    listening.abort();
    claim?.abort();
    channel.close();
  };
}
