import type * as Esbuild from "esbuild";
import type { BuildFailure, BuildOptions, Message } from "esbuild";
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join, relative, resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { SignalboxError } from "../model/errors";
import { storeBundle, type SourceMap } from "./bundle-cache";
import { LOCATION_DEFINES, LOCATION_NAMESPACE, trueLocations, withoutLocation } from "./bundle-locations";
import { externalPackages, LIBRARY_NAMESPACE } from "./bundle-packages";
import type { LoadedConfig } from "./load";

export interface Bundle extends Omit<LoadedConfig, "data"> {
  /** The user's files, by the names that their stack frames have. */
  sources: string[];
}

// An import would have Node scan this CommonJS module for its exports, which is a third of the cost of loading a config.
const { build }: typeof Esbuild = createRequire(import.meta.url)("esbuild");

const MAX_PROBLEMS = 3;
// The generated modules that hold each file's location count as our code, so a stack folds their frames.
const LOCATIONS_SOURCE = fileURLToPath(import.meta.url);

function baseOptions(file: string): BuildOptions & { write: false } {
  return {
    entryPoints: [file],
    absWorkingDir: dirname(file),
    // Never written. It is what the map's sources are relative to.
    outfile: join(dirname(file), "bundle.mjs"),
    write: false,
    bundle: true,
    format: "esm",
    platform: "node",
    target: `node${process.versions.node}`,
    // Choose a package's entry as Node does, not as a bundler would.
    conditions: [],
    mainFields: ["main"],
    keepNames: true,
    logLevel: "silent",
    plugins: [externalPackages],
  };
}

function messagesOf(error: unknown): Message[] {
  if (error instanceof Error && "errors" in error) return (error as BuildFailure).errors;
  throw error;
}

function problemsIn(options: BuildOptions): Promise<Message[]> {
  return build(options).then(() => [], messagesOf);
}

function placeOf(file: string, { location }: Message): string {
  return location ? `${resolve(dirname(file), location.file)}:${location.line}:${location.column + 1}` : file;
}

async function explain(file: string, error: unknown): Promise<never> {
  // Built again as the user wrote it, or an unclosed bracket would be blamed on a line that we appended.
  const own = await problemsIn(baseOptions(file));
  const problems = (own.length ? own : messagesOf(error)).map((one) => `${placeOf(file, one)}: ${one.text}`);
  const more = problems.length > MAX_PROBLEMS ? `; and ${problems.length - MAX_PROBLEMS} more` : "";
  throw new SignalboxError("invalid", problems.slice(0, MAX_PROBLEMS).join("; ") + more);
}

function filesOf(root: string, inputs: string[]): string[] {
  const files = inputs.filter(
    (input) => ![LOCATION_NAMESPACE, LIBRARY_NAMESPACE].some((name) => input.startsWith(`${name}:`)),
  );
  // esbuild tells imports of one file apart by their attributes: `data.json with { type: 'json' }`.
  return files.sort().map((input) => resolve(root, input.replace(/ with \{.*\}$/, "")));
}

/** Line endings and the folder differ between hosts, so neither counts. */
function versionOf(root: string, files: string[]): string {
  const contents = files.map((path) => [
    relative(root, path),
    readFileSync(path, "utf8").replaceAll("\r\n", "\n"),
  ]);
  return createHash("sha256").update(JSON.stringify(contents)).digest("hex").slice(0, 12);
}

/** Bundles the config with the user's own files, so that a worker starts without compiling anything. */
export async function bundleConfig(file: string): Promise<Bundle> {
  const root = dirname(file);
  const url = pathToFileURL(file);
  const { outputFiles, metafile } = await build({
    ...baseOptions(file),
    plugins: [externalPackages, trueLocations],
    define: LOCATION_DEFINES,
    // What esbuild's own `require` of an external module falls back on.
    banner: {
      js: `import { createRequire as __signalbox_require } from "node:module"; const require = __signalbox_require(${JSON.stringify(url.href)});`,
    },
    sourcemap: "external",
    metafile: true,
  }).catch((error: unknown) => explain(file, error));

  const output = (ending: string): string =>
    outputFiles.find(({ path }) => path.endsWith(ending))?.text ?? "";
  const map = JSON.parse(output(".map")) as SourceMap;
  map.sources = map.sources.map((source) => {
    const location = new URL(source.replaceAll("#", "%23").replaceAll("?", "%3F"), url);
    return location.protocol === "file:" ? fileURLToPath(location) : LOCATIONS_SOURCE;
  });
  map.sourcesContent = map.sourcesContent.map((text) => text && withoutLocation(text));
  const inputs = filesOf(root, Object.keys(metafile.inputs));
  return {
    root,
    bundlePath: storeBundle(root, output(".mjs"), map),
    codeVersion: versionOf(root, inputs),
    inputs,
    sources: map.sources.filter((source) => source !== LOCATIONS_SOURCE),
  };
}

/** Where an import that never finishes can be waiting. esbuild lists them when told to forbid them. */
export async function findTopLevelAwaits(file: string): Promise<string[]> {
  const problems = await problemsIn({ ...baseOptions(file), supported: { "top-level-await": false } });
  return problems.slice(0, MAX_PROBLEMS).map((problem) => placeOf(file, problem));
}
