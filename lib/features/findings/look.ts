import type { Sql } from "../../../db/connection";
import type { Settings } from "../../config/settings";
import type { Look } from "./detector";
import type { Subject } from "./model/api";
import type { StoredFinding } from "./stored-finding";

export interface LookParts {
  sql: Sql;
  now: number;
  settings: Settings;
  watchedMs: number;
  preview: boolean;
  open: readonly StoredFinding[];
  /** Both are changed in place as the pass goes on. */
  explained: Subject[];
  memory: Record<string, unknown>;
}

export function createLook({ open, explained, memory, ...plain }: LookParts): Look {
  const reads = new Map<unknown, Promise<unknown>>();
  const look: Look = {
    ...plain,
    once<T>(read: (look: Look) => Promise<T>): Promise<T> {
      if (!reads.has(read)) reads.set(read, read(look));
      return reads.get(read) as Promise<T>;
    },
    openAs: (cause) => open.find((finding) => finding.cause === cause)?.kind,
    explained: (type, name) => explained.some((each) => each.type === type && each.name === name),
    recall: <T>(key: string) => (Object.hasOwn(memory, key) ? (memory[key] as T) : undefined),
    remember: (key, value) => void (memory[key] = value),
  };
  return look;
}
