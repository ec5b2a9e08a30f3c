const PADDING = /[\s\u200B\u200E\u200F\u2060]/;

/** What a search looks for: the text without the spaces and invisible marks that come along when it is copied. */
export function searchText(typed: string): string {
  let [start, end] = [0, typed.length];
  while (PADDING.test(typed.charAt(start))) start++;
  while (end > start && PADDING.test(typed.charAt(end - 1))) end--;
  return typed.slice(start, end);
}

/** The search of a list that the browser holds whole. */
export function holdsText(text: string, typed: string): boolean {
  const fold = (each: string): string => each.normalize().toLowerCase().replace(/\s+/g, " ");
  return fold(text).includes(fold(searchText(typed)));
}
