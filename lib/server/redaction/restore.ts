import type { Queryable } from "../../../db/connection";
import { SignalboxError } from "../../model/errors";
import { REDACTED } from "../../model/masking/redaction";
import type { Redactor } from "../../model/masking/redactor";
import { members, split, withoutWhitespace } from "../http/sent-json";
import { readRedactor } from "./read-redactor";

/** For comparing only: an editor may have spelt strings and numbers in its own way. */
function canonical(text: string): string {
  return JSON.stringify(JSON.parse(text));
}

function restore(redactor: Redactor, sent: string, stored: string | undefined, path: string): string {
  if (!sent.includes(REDACTED)) return sent;
  const lost = (where: string): SignalboxError =>
    new SignalboxError(
      "invalid",
      `${where} is ${REDACTED}, and no stored value can be matched to it: enter the real value`,
    );

  if (sent.startsWith("{")) {
    const old = new Map(
      stored?.startsWith("{") ? members(stored).map(({ name, value }) => [name, value]) : [],
    );
    const restored = members(sent).map(({ key, name, value }) => {
      const [kept, where] = [old.get(name), `${path}.${name}`];
      // A key that is shown now may have been hidden when the copy was made.
      const isMarker =
        value === `"${REDACTED}"` && (kept !== undefined || redactor.data(`${key}:0`) !== `${key}:0`);
      if (isMarker && kept === undefined) throw lost(where);
      return `${key}:${isMarker ? kept : restore(redactor, value, kept, where)}`;
    });
    return `{${restored.join(",")}}`;
  }

  if (sent.startsWith("[")) {
    const items = split(sent).parts;
    const old = stored?.startsWith("[") ? split(stored).parts : [];
    const shown = old.map((item) => canonical(redactor.data(item)));
    const places = new Map<string, number[]>();
    shown.forEach((look, index) => void (places.get(look)?.push(index) ?? places.set(look, [index])));
    // Items may have moved, and one item's secret must never go to another. So an item is matched by its look,
    // and by its place only if the list is otherwise as it was.
    const looks = items.map(canonical);
    const inPlace = items.length === old.length && looks.filter((look, at) => look !== shown[at]).length <= 1;
    const restored = items.map((item, index) => {
      const [only = -1, another] = places.get(looks[index] ?? "") ?? [];
      const from = another === undefined && only >= 0 ? only : inPlace ? index : -1;
      return restore(redactor, item, old[from], `${path}[${index}]`);
    });
    return `[${restored.join(",")}]`;
  }

  // A string that quotes JSON with a redacted key can be kept or replaced, but only as a whole.
  if (stored !== undefined && canonical(redactor.data(stored)) === canonical(sent)) return stored;
  if (redactor.data(sent.replaceAll(REDACTED, "")) !== sent.replaceAll(REDACTED, "")) throw lost(path);
  return sent;
}

/** Puts the stored values back where an edited copy of redacted JSON still has the marker. All is valid JSON text. */
export function restoreWith(
  redactor: Redactor,
  sent: string,
  stored: string | undefined,
  field: string,
): string {
  if (!sent.includes(REDACTED)) return sent;
  // Untouched, it is stored as it was written.
  if (stored !== undefined && withoutWhitespace(redactor.data(stored)) === withoutWhitespace(sent))
    return stored;
  return restore(redactor, withoutWhitespace(sent), stored && withoutWhitespace(stored), field);
}

export async function restoreRedacted(
  sql: Queryable,
  sent: string,
  stored: string | undefined,
  field: string,
): Promise<string> {
  return sent.includes(REDACTED) ? restoreWith(await readRedactor(sql), sent, stored, field) : sent;
}
