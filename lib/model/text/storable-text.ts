// PostgreSQL's text can hold neither a NUL character nor half a surrogate pair.
const UNSTORABLE = /[\0\p{Surrogate}]/gu;

export const UNSTORABLE_HINT = "cannot hold a NUL character or half a surrogate pair";

export function isStorable(text: string): boolean {
  return text.search(UNSTORABLE) < 0;
}

/** With a replacement character for each that cannot be stored. Cut a text first, since a cut may split a pair. */
export function toStorable(text: string): string {
  return text.replace(UNSTORABLE, "\uFFFD");
}
