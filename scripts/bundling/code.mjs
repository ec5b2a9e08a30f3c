import { readdirSync, readFileSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import { fileURLToPath } from "node:url";
import { rolldown } from "rolldown";

export const root = fileURLToPath(new URL("../..", import.meta.url));

export const COMMONJS = { format: "cjs", entryFileNames: "[name].cjs", chunkFileNames: "[name]-[hash].cjs" };

const PACKAGE_FOLDER = /^.*node_modules[\\/](@[^\\/]+[\\/])?[^\\/]+/;

/**
 * Returns the files, and the folders of the packages whose code they hold. `isBundled` is asked of each package that
 * our source imports. What a bundled package imports comes with it, but for the driver, of which there must be one copy.
 */
export async function bundle({ input, isBundled, plugins, output }) {
  const build = await rolldown({
    cwd: root,
    input,
    plugins,
    platform: "node",
    external(id, importer = "") {
      if (!/^[\w@]/.test(id) || isAbsolute(id)) return false;
      const [name] = /^(@[^/]+\/)?[^/]+/.exec(id);
      return !isBundled(name) && (importer.endsWith(".ts") || name === "postgres");
    },
    // Importing one name from an `index.ts` of ours loads only the module that it comes from.
    treeshake: { moduleSideEffects: (id) => (id.endsWith(".ts") ? false : undefined) },
    transform: { target: "node20" },
    experimental: { attachDebugInfo: "none" },
    checks: { ineffectiveDynamicImport: false },
  });
  const { output: chunks } = await build.generate({
    comments: false,
    minifyInternalExports: false,
    ...output,
  });
  return {
    files: chunks.map(({ fileName, code }) => ({ name: fileName, text: code })),
    packages: chunks.flatMap(({ moduleIds }) =>
      moduleIds.flatMap((id) => PACKAGE_FOLDER.exec(id)?.[0] ?? []),
    ),
  };
}

function licenceOf(folder) {
  const { name, version, license } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  const file = readdirSync(folder).find((each) => /^licen[cs]e/i.test(each));
  const text = file
    ? readFileSync(join(folder, file), "utf8")
    : `https://spdx.org/licenses/${license}.html\n`;
  return `${name} ${version} (${license})\n\n${text}`;
}

/** The file that goes with copies of the packages in these folders. */
export function licences(folders) {
  const text = [...new Set(folders)].sort().map(licenceOf).join("\n");
  return { name: "BUNDLED-LICENSES.txt", text };
}
