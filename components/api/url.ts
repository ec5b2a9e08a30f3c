import { BASE_PATH_GLOBAL, consoleUrl, withoutBasePath, type UrlParts } from "@/lib/model/api/url";

function basePath(): string {
  return (globalThis as { [BASE_PATH_GLOBAL]?: string })[BASE_PATH_GLOBAL] ?? "";
}

/** The router's path has the prefix in the browser, and lacks it on the server. */
export function pagePath(pathname: string): string {
  return withoutBasePath(pathname, basePath());
}

/** Every link and request goes through here, which adds the prefix that the console is served under. */
export function url(path: string, parts?: Omit<UrlParts, "basePath">): string {
  return consoleUrl(path, { ...parts, basePath: basePath() });
}

export function jobUrl(id: string): string {
  return url("/jobs/:id", { params: { id } });
}

/** The time that a view shows: a length back from now, or two ends. */
export type RangeParts = Partial<Record<"range" | "from" | "to", string | null>>;

export function taskUrl(name: string, range?: RangeParts): string {
  return url("/tasks/:name", { params: { name }, query: range });
}

export function findingUrl(id: string): string {
  return url("/findings/:id", { params: { id } });
}

/** What this actor has done. */
export function actorUrl(actor: string): string {
  return url("/audit", { query: { actor } });
}
