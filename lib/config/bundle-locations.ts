import { readFile } from "node:fs/promises";
import { dirname, extname } from "node:path";
import { pathToFileURL } from "node:url";
import type { Loader, Plugin } from "esbuild";

export const LOCATION_NAMESPACE = "signalbox-location";

export const LOCATION_DEFINES = {
  "import.meta": "__signalbox_here.meta",
  __dirname: "__signalbox_here.meta.dirname",
  __filename: "__signalbox_here.meta.filename",
  "require.resolve": "__signalbox_here.require.resolve",
};

const APPENDED = "\n;import { __signalbox_here";
const ASKS_LOCATION = /import\s*\.\s*meta|__dirname|__filename|\brequire\b/;
const COMPUTED_REQUIRE = /^(?!\s*(\/\/|\/?\*)).*(?<![.\w$])require\((?!\s*["'][^"']*["'],?\s*\))/m;
const OWN_REQUIRE = /\b(const|let|var|function)\s+require\b/;

export function withoutLocation(source: string): string {
  const index = source.lastIndexOf(APPENDED);
  return index < 0 ? source : source.slice(0, index);
}

function locationModule(file: string): string {
  const place = { url: pathToFileURL(file).href, filename: file, dirname: dirname(file) };
  return `
    import { createRequire } from "node:module";
    import { pathToFileURL } from "node:url";
    const place = ${JSON.stringify(place)};
    const ownRequire = createRequire(place.url);
    const resolve = (name) =>
      /^(\\.{0,2}\\/|\\w+:)/.test(name) ? new URL(name, place.url).href : pathToFileURL(ownRequire.resolve(name)).href;
    export const __signalbox_here = { meta: { ...place, resolve }, require: ownRequire };
    export { ownRequire as require };`;
}

/**
 * Keeps `import.meta`, `__dirname` and `require` true to each source file. Each that asks gets an import of
 * its own location, appended: imports are hoisted, and at the end it moves no line or column.
 */
export const trueLocations: Plugin = {
  name: "true-locations",
  setup(build): void {
    build.onResolve({ filter: /^\.\/signalbox:location$/ }, ({ importer }) => ({
      path: importer,
      namespace: LOCATION_NAMESPACE,
    }));
    build.onLoad({ filter: /./, namespace: LOCATION_NAMESPACE }, ({ path }) => ({
      contents: locationModule(path),
    }));

    build.onLoad({ filter: /\.[cm]?[jt]sx?$/, namespace: "file" }, async ({ path }) => {
      const source = await readFile(path, "utf8");
      if (!ASKS_LOCATION.test(source)) return undefined;
      // esbuild bundles a `require` of a fixed name. A computed one has to be resolved when it runs.
      const more = COMPUTED_REQUIRE.test(source) && !OWN_REQUIRE.test(source) ? ", require" : "";
      return {
        contents: `${source}${APPENDED}${more} } from "./signalbox:location";`,
        loader: extname(path).replace(/^\.[cm]?/, "") as Loader,
      };
    });
  },
};
