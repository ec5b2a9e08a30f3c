import { consoleUrl } from "../../model/api/url";
import { formatDuration } from "../../model/duration";
import type { Subject } from "./model/api";

/** "up to 4.2 s", or "under 1 ms" for a bound that would round to nothing. */
export function upTo(ms: number): string {
  return ms < 1 ? "under 1 ms" : `up to ${formatDuration(ms)}`;
}

/** "a, b and c", or "a, b, c and 4 more". */
export function listed(items: readonly string[], most = 3): string {
  const shown = items.length > most ? [...items.slice(0, most), `${items.length - most} more`] : items;
  return shown.length < 2 ? shown.join("") : `${shown.slice(0, -1).join(", ")} and ${shown.at(-1)}`;
}

/** "Rule Notify owner" */
export function named({ type, name }: Subject): string {
  return `${type.charAt(0).toUpperCase()}${type.slice(1)} ${name}`;
}

export function jobHref(id: string): string {
  return consoleUrl("/jobs/:id", { params: { id } });
}
