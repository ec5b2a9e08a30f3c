import Module from "node:module";
import { join } from "node:path";

/** Node has these from version 22 on. */
interface CompileCache {
  enableCompileCache?(folder: string): unknown;
  flushCompileCache?(): void;
}

/** Has Node keep what it compiles of the bundle and its packages, beside the bundles, for the next worker's start. */
export async function withCompileCache<T>(
  bundlePath: string,
  load: (path: string) => Promise<T>,
): Promise<T> {
  const cache: typeof Module & CompileCache = Module;
  cache.enableCompileCache?.(join(bundlePath, "..", "..", "compiled"));
  const loaded = await load(bundlePath);
  // Node would write it at the exit, which a worker that is killed never reaches.
  cache.flushCompileCache?.();
  return loaded;
}
