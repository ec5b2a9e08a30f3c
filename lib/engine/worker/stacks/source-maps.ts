import { readFileSync } from "node:fs";
import { SourceMap, type SourceMapPayload } from "node:module";
import { isAbsolute } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";

const MAP_COMMENT = /\/[/*]#\s+sourceMappingURL=([^\s*]+)/g;

interface FoundMap {
  map: SourceMap;
  /** What its sources are relative to. */
  base: URL;
}

/** By the name that a file has in a stack. */
const maps = new Map<string, FoundMap | undefined>();

function readMap(file: string): FoundMap | undefined {
  try {
    const url = isAbsolute(file) ? pathToFileURL(file) : new URL(file);
    const name = [...readFileSync(url, "utf8").matchAll(MAP_COMMENT)].at(-1)?.[1];
    if (name === undefined) return undefined;
    const inline = /^data:[^,]*;base64,(.*)/.exec(name)?.[1];
    const base = inline === undefined ? new URL(name, url) : url;
    const text = inline === undefined ? readFileSync(base, "utf8") : Buffer.from(inline, "base64").toString();
    const payload = JSON.parse(text) as SourceMapPayload;
    const root = payload.sourceRoot ? payload.sourceRoot.replace(/\/?$/, "/") : "";
    const sources = payload.sources?.map((source) => root + source);
    return { map: new SourceMap({ ...payload, sources, sourcesContent: [] }), base };
  } catch {
    // It is no file, or its map is missing or broken. Its frames stay as they are.
    return undefined;
  }
}

function nameOf(source: string, base: URL): string {
  if (isAbsolute(source) || !URL.canParse(source, base.href)) return source;
  const url = new URL(source, base);
  return url.protocol === "file:" && !url.host ? fileURLToPath(url) : source;
}

function describe(call: NodeJS.CallSite): string {
  const [text, file, line, column] = [
    String(call),
    call.getFileName(),
    call.getLineNumber(),
    call.getColumnNumber(),
  ];
  if (!file || !line || !column || file.startsWith("node:")) return text;
  if (!maps.has(file)) maps.set(file, readMap(file));
  const found = maps.get(file);
  const entry = found?.map.findEntry(line - 1, column - 1);
  if (!found || !entry || !("originalSource" in entry) || !entry.originalSource) return text;
  const place = `${nameOf(entry.originalSource, found.base)}:${entry.originalLine + 1}:${entry.originalColumn + 1}`;
  const mapped = text.replace(`${file}:${line}:${column}`, () => place);
  // V8 leaves the brackets off a function that has no name.
  return mapped.endsWith(")") ? mapped : mapped.replace(place, () => `<anonymous> (${place})`);
}

/**
 * Has `error.stack` name source files and their lines. `--enable-source-maps` would read and keep the map of every
 * module as it loads, and this reads one when a stack first passes through its file.
 */
export function mapStacksOnDemand(): void {
  // The user has asked Node for it, or preloaded a loader whose maps only Node has.
  if (process.sourceMapsEnabled) return;
  const usual = Error.prepareStackTrace;
  Error.prepareStackTrace = (error, calls): unknown => {
    if (usual && process.sourceMapsEnabled) return usual(error, calls);
    // Node's own puts the code of one of its errors in the first line.
    const head = usual ? String(usual(error, [])) : Error.prototype.toString.call(error);
    return [head, ...calls.map(describe)].join("\n    at ");
  };
}
