import { randomUUID } from "node:crypto";
import { renameSync, writeFileSync, type WriteFileOptions } from "node:fs";

/** A reader sees the old file or the new one, and never a part of it. */
export function writeWhole(path: string, text: string, options?: WriteFileOptions): void {
  const draft = `${path}.${randomUUID()}`;
  writeFileSync(draft, text, options);
  renameSync(draft, path);
}
