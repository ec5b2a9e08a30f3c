import { statSync } from "node:fs";
import { messageOf } from "../model/errors";
import { monotonic } from "../runtime/clock";
import type { Log } from "../runtime/logger";
import { startLoop } from "../runtime/loop";
import type { Service } from "../runtime/service";
import { loadConfig, type LoadedConfig, type LoadOptions } from "./load";

export interface WatchOptions extends LoadOptions {
  log: Log;
  /** Puts new code to work. If it throws, the old code counts as still running. */
  apply(next: LoadedConfig, previous: LoadedConfig): Promise<void>;
  /** Called once for each different fault, and with none when the running code is current again. */
  onFault(message: string | undefined): void;
}

// Polled, since file events miss editors that save by renaming, and folders that a container has mounted.
const POLL_MS = 250;
// The cure may lie outside the files that we know of: a new file, a package, a table.
const RETRY_MS = 3000;

function stampOf(files: readonly string[]): string {
  return files.map((file) => statSync(file, { throwIfNoEntry: false })?.ctimeMs).join();
}

/** Loads the config again whenever one of its files changes. */
export function watchConfig(path: string, first: LoadedConfig, options: WatchOptions): Service {
  const { log, apply, onFault, signal } = options;
  let running = first;
  // Unknown at first, since a file may have changed while the first load ran.
  let stamp: string | undefined;
  let fault: { message: string; retryAt: number } | undefined;

  async function pass(): Promise<void> {
    const now = stampOf(running.inputs);
    if (now === stamp && !(fault && monotonic() >= fault.retryAt)) return;
    stamp = now;
    try {
      const next = await loadConfig(path, options);
      if (next.bundlePath !== running.bundlePath) await apply(next, running);
      else if (fault) onFault(undefined);
      [running, fault] = [next, undefined];
    } catch (error) {
      if (signal?.aborted) return;
      const message = messageOf(error);
      if (message !== fault?.message) onFault(message);
      fault = { message, retryAt: monotonic() + RETRY_MS };
    }
  }
  return startLoop({ name: "watch the config", intervalMs: POLL_MS, log, pass });
}
