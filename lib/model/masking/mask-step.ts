import { stepPattern } from "../jobs/step-pattern";
import { cutShort } from "../text/words";
import { maskError } from "./mask-error";

const MASK = "…";
const LONGEST = 60;
/** A longer value is prose, whose words a step's name shares by chance. */
const LONGEST_NAME = 200;
const WORD = /\p{Lu}?\p{Ll}+|\p{Lu}+(?!\p{Ll})|\p{L}+/gu;
const ADDRESS = /[\p{L}\p{N}._+%]*@[\p{L}\p{N}.-]+/gu;

function textsOf(payload: unknown): Set<string> {
  const texts = new Set<string>();
  const values = [payload];
  for (const value of values) {
    if (typeof value === "string" && value.length <= LONGEST_NAME) texts.add(value);
    else if (value && typeof value === "object") for (const inner of Object.values(value)) values.push(inner);
  }
  return texts;
}

/**
 * A step's name as a finding may quote it, or nothing if no word of it is left. A name is often built from data, and
 * from a part or a slug of a value too. So it loses its numbers, its addresses, and each word that the payload holds.
 */
export function maskStep(name: string, payload: unknown): string | undefined {
  const texts = [...textsOf(payload)];
  const words = new Set(texts.flatMap((text) => text.match(WORD) ?? []).map((word) => word.toLowerCase()));
  // A short word of Latin letters is within many others by chance.
  const parts = [...words].filter((word) => word.length >= (/^[a-z]+$/.test(word) ? 4 : 2));
  const isData = (word: string): boolean => words.has(word) || parts.some((part) => word.includes(part));
  const masked = maskError(stepPattern(name.replace(ADDRESS, MASK)), payload)
    .replace(WORD, (word) => (isData(word.toLowerCase()) ? MASK : word))
    .replace(/…(?:\P{L}*…)+/gu, MASK);
  return /\p{L}/u.test(masked) ? cutShort(masked, LONGEST) : undefined;
}
