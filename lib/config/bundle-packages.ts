import type { ImportKind, OnResolveResult, Plugin } from "esbuild";
import { existsSync, realpathSync } from "node:fs";
import { isBuiltin } from "node:module";
import { dirname, join, sep } from "node:path";
import { pathToFileURL } from "node:url";
import { packageRoot } from "../../db/package-root";

export const LIBRARY_NAMESPACE = "signalbox-library";

const RESOLVING = Symbol("resolving");

/** `node_modules/<name>` in the folder or the nearest one above it, with links followed. */
export function findInNodeModules(folder: string, name = ""): string | undefined {
  const path = join(folder, "node_modules", name);
  if (existsSync(path)) return realpathSync(path);
  return dirname(folder) === folder ? undefined : findInNodeModules(dirname(folder), name);
}

/** By its full path, since the bundle is kept away from the user's `node_modules`. */
function external(path: string, kind: ImportKind): OnResolveResult {
  return { path: kind.startsWith("require") ? path : pathToFileURL(path).href, external: true };
}

const inDist = (file: string): string => join(packageRoot(), "dist", file);

/** Stands in for "signalbox", so that a config which makes no client spares its workers the loading of one. */
async function libraryModule(): Promise<string> {
  const names = Object.keys(await import(pathToFileURL(inDist("declarations.js")).href));
  return `export { ${names.join(", ")} } from "declarations.js"; export { createClient } from "index.js";`;
}

/**
 * Leaves installed packages out of the bundle: they may hold native code or read their own files. What Node
 * cannot import by itself is bundled: a path alias of tsconfig.json, or a workspace package's TypeScript.
 */
export const externalPackages: Plugin = {
  name: "external-packages",
  setup(build): void {
    build.onResolve({ filter: /^signalbox$/ }, ({ path, kind }) =>
      kind === "import-statement"
        ? { path, namespace: LIBRARY_NAMESPACE }
        : external(inDist("index.js"), kind),
    );
    build.onLoad({ filter: /./, namespace: LIBRARY_NAMESPACE }, async () => ({
      contents: await libraryModule(),
    }));
    build.onResolve({ filter: /./, namespace: LIBRARY_NAMESPACE }, ({ path, kind }) => ({
      ...external(inDist(path), kind),
      sideEffects: false,
    }));

    build.onResolve(
      { filter: /^[^./]|\.node$/ },
      async ({ path, kind, importer, resolveDir, pluginData }) => {
        if (pluginData === RESOLVING || kind === "entry-point" || isBuiltin(path)) return undefined;
        const found = await build.resolve(path, { kind, importer, resolveDir, pluginData: RESOLVING });
        if (found.path.endsWith(".node")) return external(found.path, kind);
        if (!/\.[cm]?js$/.test(found.path)) return undefined;
        const folder = findInNodeModules(resolveDir, /^(@[^/]+\/)?[^/]+/.exec(path)?.[0]);
        return folder && found.path.startsWith(folder + sep) ? external(found.path, kind) : undefined;
      },
    );
  },
};
