import { closest, distance } from "fastest-levenshtein";

export function nearest(word: string, known: readonly string[]): string | undefined {
  return known.length ? closest(word.slice(0, 200), known) : undefined;
}

/** ` Did you mean "x"?` when a known word is close enough to be what was meant, else nothing. */
export function didYouMean(word: string, known: readonly string[]): string {
  const match = nearest(word, known);
  if (match === undefined) return "";
  const edits = distance(word.slice(0, 200).toLowerCase(), match.toLowerCase());
  return edits <= Math.max(2, match.length / 2) ? ` Did you mean "${match}"?` : "";
}
