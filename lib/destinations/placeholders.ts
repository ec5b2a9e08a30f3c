import { wallClock } from "../model/text/wall-clock";
import { safeFilename } from "./filenames";
import type { OutgoingReport } from "./model/declaration";
import { loosely, PLACEHOLDER } from "./model/placeholder";

export type Filling = Pick<OutgoingReport, "id" | "name" | "filename" | "dueAt" | "timezone" | "row">;

/**
 * Fills `{name}`, `{filename}`, `{id}`, `{date}` and `{time}`, with the columns of the delivery's row laid over them. The
 * last two are the due time in the subscription's zone, as in `2030-01-31` and `08:30:00`. Other braces are left as they
 * are, and so are any within a value.
 */
export function fillPlaceholders(
  template: string,
  { id, name, filename, dueAt, timezone, row }: Filling,
  clean = (value: string): string => value,
): string {
  if (!template.includes("{")) return template;
  const values: Record<string, string | null> = { id, name, filename, ...wallClock(dueAt, timezone), ...row };
  return template.replace(PLACEHOLDER, (whole, written: string) => {
    const key = Object.hasOwn(values, written)
      ? written
      : Object.keys(row ?? {}).find((column) => loosely(column) === loosely(written));
    return key === undefined ? whole : clean(values[key] ?? "");
  });
}

/** No value adds a segment. A path that ends in "/" is a folder, where the report goes under its own name. */
export function fillPath(path: string, outgoing: Filling): string {
  const filled = fillPlaceholders(path, outgoing, safeFilename);
  return path.endsWith("/") ? filled + safeFilename(outgoing.filename) : filled;
}
