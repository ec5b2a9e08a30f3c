import { createHash, randomUUID } from "node:crypto";
import { mkdirSync, realpathSync, renameSync, statSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { messageOf, SignalboxError } from "../model/errors";
import { writeWhole } from "../runtime/write-whole";
import { findInNodeModules } from "./bundle-packages";

export interface SourceMap {
  sources: string[];
  sourcesContent: (string | null)[];
}

/** Best first. Workers import the bundle for as long as a node runs, so a folder that is swept comes last. */
function cacheFolders(): string[] {
  const { SIGNALBOX_CACHE_DIR, XDG_CACHE_HOME, HOME } = process.env;
  if (SIGNALBOX_CACHE_DIR) return [resolve(SIGNALBOX_CACHE_DIR)];
  const cache = XDG_CACHE_HOME || (HOME && join(HOME, ".cache"));
  const own = `signalbox-${process.getuid?.() ?? "cache"}`;
  return [...(cache ? [join(cache, "signalbox")] : []), join("/var/tmp", own), join(tmpdir(), own)];
}

function storeIn(cache: string, root: string, code: string, map: string): string {
  mkdirSync(cache, { recursive: true, mode: 0o700 });
  // Workers run what is here, so nobody else may be able to replace it.
  if (process.getuid && statSync(cache).uid !== process.getuid()) {
    throw new Error(`${cache} belongs to another user`);
  }
  const packages = findInNodeModules(root);
  const hash = createHash("sha256").update(JSON.stringify([code, map, packages]));
  const folder = join(realpathSync(cache), hash.digest("hex").slice(0, 24));
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  if (packages) {
    // For `import(name)` with a computed name, which Node resolves from the bundle's folder.
    const draft = join(folder, randomUUID());
    symlinkSync(packages, draft);
    renameSync(draft, join(folder, "node_modules"));
  }
  const path = join(folder, "config.mjs");
  writeWhole(`${path}.map`, map);
  writeWhole(path, `${code}//# sourceMappingURL=config.mjs.map\n`);
  return path;
}

/** Stores a bundle under the hash of its content. Any number of processes may store the same one at once. */
export function storeBundle(root: string, code: string, map: SourceMap): string {
  const problems: string[] = [];
  for (const cache of cacheFolders()) {
    try {
      return storeIn(cache, root, code, JSON.stringify(map));
    } catch (error) {
      problems.push(messageOf(error));
    }
  }
  throw new SignalboxError(
    "invalid",
    `there is nowhere to keep its bundle (${problems.join("; ")}). Set SIGNALBOX_CACHE_DIR to a folder of yours.`,
  );
}
