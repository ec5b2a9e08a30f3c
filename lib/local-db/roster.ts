import { randomUUID } from "node:crypto";
import { mkdirSync, readdirSync, rmSync, writeFileSync, existsSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { processInfo } from "./process-info";

/** A place in a folder that lists processes, a file for each. A dead process's file counts for nothing. */
export interface Membership {
  isAlone(): boolean;
  leave(): void;
}

function isLive(entry: string): boolean {
  const [pid, started] = entry.split("_");
  const info = processInfo(Number(pid));
  return info !== undefined && info.started === started;
}

export function joinRoster(folder: string): Membership {
  const own = `${process.pid}_${processInfo(process.pid)?.started}_${randomUUID()}`;
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, own), "");
  return {
    isAlone(): boolean {
      const others = existsSync(folder) ? readdirSync(folder).filter((entry) => entry !== own) : [];
      const dead = others.filter((entry) => !isLive(entry));
      for (const entry of dead) rmSync(join(folder, entry), { force: true });
      return dead.length === others.length;
    },
    leave: () => rmSync(join(folder, own), { force: true }),
  };
}

/**
 * Runs `work` while no other process does. Whoever joins and then finds itself alone has the lock, so a
 * holder that is killed leaves nothing that two others could race to break.
 */
export async function exclusively<T>(
  folder: string,
  work: () => Promise<T>,
  signal?: AbortSignal,
): Promise<T> {
  for (;;) {
    const membership = joinRoster(folder);
    try {
      if (membership.isAlone()) return await work();
    } finally {
      membership.leave();
    }
    await sleep(20 + Math.random() * 80, undefined, { signal });
  }
}
