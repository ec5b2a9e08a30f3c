import { isStorable } from "../../model/text/storable-text";

// Patterns for PostgreSQL's `~*` under the collation "C", which folds ASCII alone, whatever the database's locale.

/** Printable ASCII that some JSON writer escapes: PHP does "/", and Go and .NET what is special in HTML. */
const ESCAPED_ASCII = /["\\/<>&'+=`]/;
const SHORT_ESCAPES: Record<string, string> = { '"': '"', "\\": "\\\\", "/": "/", "\b": "b", "\f": "f" };
/** The other cases of a capital, which `toLowerCase` does not give. */
const ODD_CASES: Record<string, string[]> = { I: ["İ"], İ: ["i"], Σ: ["ς"] };

export function anyOf(patterns: readonly string[]): string {
  const distinct = [...new Set(patterns)];
  return distinct.length === 1 ? distinct.join("") : `(?:${distinct.join("|")})`;
}

function literally(text: string): string {
  return text.replace(/[!-/:-@[-`{-~]/g, "\\$&");
}

/** Matches an escape of the rest of printable ASCII, which JSON allows and few writers make. */
export const RARE_ESCAPE = String.raw`\\u00(?:2[0134589acde]|3[0-9abf]|[47]|5[^c]|6[^0])`;

/** Whether a character is written as itself, but for ASCII's own two cases and for a `RARE_ESCAPE`. */
export function isPlain(character: string): boolean {
  return (
    /^[!-~]$/.test(character) && !ESCAPED_ASCII.test(character) && !(character.toUpperCase() in ODD_CASES)
  );
}

/** Each quoting of JSON within JSON doubles the backslash. */
function encodings(point: string): string[] {
  const units = point.split("").map((unit) => `\\\\+u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
  const short = SHORT_ESCAPES[point];
  return [
    ...(isStorable(point) ? [literally(point)] : []),
    ...(short ? [`\\\\+${short}`] : []),
    units.join(""),
  ];
}

/** A character with its accents: in either case, composed or not, and as it is or escaped. */
export function characterPattern(character: string): string {
  const upper = character.toUpperCase();
  const cases = [character, character.toLowerCase(), upper, upper.toLowerCase(), ...(ODD_CASES[upper] ?? [])];
  const forms = new Set(cases.flatMap((each) => [each, each.normalize("NFC"), each.normalize("NFD")]));
  return anyOf([...forms].map((form) => [...form].map((point) => anyOf(encodings(point))).join("")));
}

/** One character of white space of the usual kinds, or of those in `typed`. */
export function space(typed: string): string {
  const unusual = [...typed.replace(/[ \t\n\r]/g, ""), "\u00A0"];
  return anyOf(["\\s", "\\\\+[nrt]", "\\\\+u000[9ad]", "\\\\+u0020", ...unusual.flatMap(encodings)]);
}
