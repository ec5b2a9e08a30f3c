import { isThrottled } from "../../components/api/throttle";
import { MAX_AGE_HEADER, type StreamEvents } from "../../lib/server/stream/model";

/** The live reads of the shell, which every page has, each with its `everyMs`. */
const SHELL = { "/overview": 2000, "/findings?limit=100": 500, "/bulk?limit=20": 0 };

export const PAGES: Record<string, Record<string, number>> = {
  Overview: {
    ...SHELL,
    "/overview": 0,
    "/nodes?limit=1000": 0,
    "/tasks?limit=1000": 30_000,
    "/series?range=15m": 2000,
  },
  Workers: {
    ...SHELL,
    "/overview": 0,
    "/nodes?limit=1000": 0,
    "/overrides": 0,
    "/tasks?limit=1000": 30_000,
  },
};

export interface Viewer {
  /** Replies so far. It throws if any request has failed. */
  replies(): number;
  close(): void;
}

/** A browser with one page open: it holds a stream and refetches as components/api/keep-fresh.ts does. */
export function openViewer(
  consoleUrl: string,
  credentials: { cookie: string } | { authorization: string },
  page: Record<string, number>,
  shared = true,
): Viewer {
  const closing = new AbortController();
  const openedAt = performance.now();
  const reads = Object.entries(page).map(([path, everyMs]) => ({
    path,
    everyMs,
    dirty: true,
    fetching: false,
    at: 0,
  }));
  let replies = 0;
  let fault: Error | undefined;
  const fail = (error: Error): void => void (fault ??= error);

  async function get(path: string): Promise<Response> {
    const maxAge = shared ? Math.floor(performance.now() - openedAt) : 0;
    const response = await fetch(`${consoleUrl}/api/v1${path}`, {
      headers: { ...credentials, [MAX_AGE_HEADER]: String(maxAge) },
      signal: AbortSignal.any([closing.signal]),
    });
    if (!response.ok) throw new Error(`GET ${path} answered ${response.status}: ${await response.text()}`);
    return response;
  }

  function refetchDirty(): void {
    for (const read of reads) {
      if (!read.dirty || read.fetching || isThrottled(read.everyMs, Date.now() - read.at, Date.now()))
        continue;
      Object.assign(read, { dirty: false, fetching: true });
      get(read.path)
        .then((response) => response.arrayBuffer())
        .then(() => (replies += 1), fail)
        .finally(() => Object.assign(read, { fetching: false, at: Date.now() }));
    }
  }

  async function follow(): Promise<void> {
    let unread = "";
    for await (const chunk of (await get("/stream")).body ?? []) {
      const events = (unread + Buffer.from(chunk).toString()).split("\n\n");
      unread = events.pop() ?? "";
      for (const event of events) {
        const data = /^event: change\ndata: (.*)/.exec(event)?.[1];
        const named: string[] = data ? (JSON.parse(data) as StreamEvents["change"]).resources : [];
        for (const read of reads) read.dirty ||= named.includes(read.path.split(/[/?]/)[1] ?? "");
      }
      refetchDirty();
    }
    throw new Error("The stream ended");
  }

  follow().catch(fail);
  const timer = setInterval(refetchDirty, 200);
  return {
    replies(): number {
      if (fault) throw fault;
      return replies;
    },
    close(): void {
      clearInterval(timer);
      closing.abort();
    },
  };
}
