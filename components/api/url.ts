import { consoleUrl, type UrlParts } from "@/lib/model/api/url";

/** Every link and request goes through here, which makes it the one place to add a path prefix. */
export function url(path: string, parts?: Omit<UrlParts, "basePath">): string {
  return consoleUrl(path, parts);
}

export function jobUrl(id: string): string {
  return url("/jobs/:id", { params: { id } });
}
