/** Stands in for the value of a key that names a secret. */
export const REDACTED = "[redacted]";

function hex(unit: string): string {
  return unit.charCodeAt(0).toString(16).padStart(4, "0");
}

/** JSON may write any character as `\uXXXX`, and each quoting of that JSON doubles the backslash. */
function encodings(character: string): string[] {
  const literal = /[ -/:-@[-`{-~]/.test(character) ? `\\u${hex(character)}` : character;
  const units = character.split("").map((unit) => `\\\\+u${hex(unit)}`);
  return [character === "/" ? "\\\\*/" : literal, units.join("")];
}

/**
 * Matches the name of any of these keys, however JSON spells it. JavaScript and PostgreSQL read it alike, given
 * the flag `i`, so that views and searches hide the same keys.
 */
export function keyPattern(keys: readonly string[]): string | null {
  const character = (each: string): string =>
    `(?:${[...new Set([each, each.toLowerCase(), each.toUpperCase()])].flatMap(encodings).join("|")})`;
  return keys.length > 0 ? `(?:${keys.map((key) => [...key].map(character).join("")).join("|")})` : null;
}

/** What stands between a key and its value. */
export const COLON_PATTERN = String.raw`(?:\s|\\+[nrt])*:(?:\s|\\+[nrt])*`;
