export const API_PREFIX = "/api/v1";

/** Where the pages find their prefix, on the server and in the browser. */
export const BASE_PATH_GLOBAL = "SIGNALBOX_BASE_PATH";

export type QueryValue = string | number | boolean | Date | readonly string[] | null | undefined;

export interface UrlParts {
  /** Fills each `:name` of the path, percent-encoded. */
  params?: Record<string, string>;
  /** Null, undefined and empty values are left out. */
  query?: Record<string, QueryValue>;
  /** The prefix that the console is served under, such as `/ops/jobs`. */
  basePath?: string;
}

/** Browsers and HTTP clients take "." and ".." out of a path, even when they are percent-encoded. */
export function isDotSegment(name: string): boolean {
  return name === "." || name === "..";
}

/** A name as a part of a path. A name's own `$` is percent-encoded, so a bare one can shield the dots. */
export function encodeSegment(name: string): string {
  return isDotSegment(name) ? `$${name}` : encodeURIComponent(name);
}

export function decodeSegment(segment: string): string {
  return segment.startsWith("$") && isDotSegment(segment.slice(1))
    ? segment.slice(1)
    : decodeURIComponent(segment);
}

/** Builds every URL of the console: `consoleUrl("/jobs/:id", { params: { id } })`. */
export function consoleUrl(path: string, { params = {}, query = {}, basePath = "" }: UrlParts = {}): string {
  const filled = path.replace(/(?<=\/):(\w+)/g, (placeholder, name: string) => {
    const value = params[name];
    if (value === undefined) throw new Error(`${path} needs a value for ${placeholder}`);
    return encodeSegment(value);
  });
  const search = new URLSearchParams();
  for (const [name, value] of Object.entries(query)) {
    const text = value instanceof Date ? value.toISOString() : String(value ?? "");
    if (text) search.set(name, text);
  }
  const queryString = search.toString();
  return `${basePath}${basePath && filled === "/" ? "" : filled}${queryString && `?${queryString}`}`;
}

/** `apiUrl("/queues/:name", { params: { name } })` is `/api/v1/queues/<name>`. */
export function apiUrl(path: string, parts?: UrlParts): string {
  return consoleUrl(API_PREFIX + path, parts);
}

/** A path or URL that lacks the prefix is left as it is, since a proxy may have taken it off already. */
export function withoutBasePath(url: string, basePath: string): string {
  const rest = url.slice(basePath.length);
  if (!basePath || !url.startsWith(basePath) || !/^($|[/?])/.test(rest)) return url;
  return rest.startsWith("/") ? rest : `/${rest}`;
}
