import type { JobText, WordsOfSegment } from "../../../engine/store";
import { createRedactor } from "../../../model/masking/redactor";
import type { RedactionKeys } from "../../../model/masking/secret-names";
import { readSearch } from "../../../server/search/read-search";

// If a job holds a text, each word of that text is part of one of the job's words. That is all that the index goes by, so
// these may blur any difference, as long as they blur it in both.

const ASCII_WORD = /[A-Z0-9._@-]+/g;
const WORD = /[\p{L}\p{N}._@-]+/gu;
const ESCAPE = /\\+u([\da-f]{4})/gi;
const MOST_WORDS = 8;

function wordsOf(text: string): string[] {
  if (!/\P{ASCII}/u.test(text)) return text.toUpperCase().match(ASCII_WORD) ?? [];
  return text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase().toUpperCase().match(WORD) ?? [];
}

/** The words of a search, those that are likely to be rare first. */
export function soughtWords(q: string): string[] {
  const rarity = (word: string): number => word.length + (/\d/.test(word) ? 100 : 0);
  return [...new Set(wordsOf(readSearch(q).literal))]
    .sort((a, b) => rarity(b) - rarity(a))
    .slice(0, MOST_WORDS);
}

export function tagLine(name: string, value: string): string {
  return `${name}:${value}`.replaceAll("\n", " ");
}

/** Secrets are left out, so that neither the index nor the time that a search takes can give one away. */
export function wordCollector(keys: RedactionKeys): () => WordsOfSegment {
  const { data: redact } = createRedactor(keys);
  return () => {
    const [words, tags] = [new Set<string>(), new Set<string>()];
    function add({ shown, payload, error, tags: own }: JobText): void {
      const text = `${shown} ${payload ? redact(payload) : ""} ${error ? redact(error) : ""}`;
      for (const word of wordsOf(text)) words.add(word);
      // A search finds an escape both as it is spelt and as what it stands for.
      if (/\\u/i.test(text)) {
        const unescaped = text.replace(ESCAPE, (_, hex: string) => String.fromCharCode(parseInt(hex, 16)));
        for (const word of wordsOf(unescaped)) words.add(word);
      }
      for (const [name, value] of Object.entries(own ?? {})) {
        const json = JSON.stringify({ [name]: value });
        if (redact(json) === json) tags.add(tagLine(name, value));
      }
    }
    return { add, words, tags };
  };
}
