import type { Pass } from "../detector";
import type { Subject } from "../model/api";
import type { StoredFinding } from "../stored-finding";
import { settleMs, thresholdsOf } from "../thresholds";

export interface PassParts extends Pick<Pass, "sql" | "now" | "settings" | "watchedMs" | "preview"> {
  open: readonly StoredFinding[];
  /** Both are changed in place as the pass goes on. */
  explained: Subject[];
  memory: Record<string, unknown>;
}

export function createPass({ open, explained, memory, ...plain }: PassParts): Pass {
  const reads = new Map<unknown, Promise<unknown>>();
  const pass: Pass = {
    ...plain,
    thresholds: thresholdsOf(plain.settings),
    settled: plain.watchedMs >= settleMs(plain.settings),
    once<T>(read: (pass: Pass) => Promise<T>): Promise<T> {
      if (!reads.has(read)) reads.set(read, read(pass));
      return reads.get(read) as Promise<T>;
    },
    openAs: (cause) => open.find((finding) => finding.cause === cause)?.kind,
    explained: (type, name) => explained.some((each) => each.type === type && each.name === name),
    recall: <T>(key: string) => (Object.hasOwn(memory, key) ? (memory[key] as T) : undefined),
    remember: (key, value) => void (memory[key] = value),
  };
  return pass;
}
