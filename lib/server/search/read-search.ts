import { REDACTED } from "../../model/masking/redaction";
import { GAP } from "../redaction/searchable";
import { anyOf, characterPattern, isPlain, space } from "./character-patterns";

// A payload is stored as its writer spelt it, and is searched as text: no JSON function can take apart a value that
// holds \u0000, and parsing each would be slow. So the text that is sought becomes a pattern for all its spellings.

export type Clue =
  /** ASCII that is written as itself, in lower case. */
  | { piece: string }
  /** A word that is not all ASCII: one of its `forms`, or else escapes that match `start`. */
  | { forms: string[]; start: string };

export interface Search {
  /** The text that was asked for, which both patterns match. */
  text: string;
  /** The text, with a space for each part that a match need not hold in any spelling. */
  literal: string;
  /** For text as it is stored, and for text whose secrets have been taken out. */
  stored: string;
  masked: string;
  /** What every match holds, unless it has a `RARE_ESCAPE`. Those that are likely to be rare come first. */
  clues: Clue[];
}

interface Part {
  pattern: string;
  /** What it stands for, unless that is punctuation, white space, a marker or an escape. */
  literal?: string;
  /** Where it differs for stored text. */
  stored?: string;
  /** What every match of it starts with, if that is known. */
  plain?: string;
  /** The letter or sign that it stands for, unless JSON may write that with a short escape. */
  letter?: string;
}

const MARKER = String.raw`(?<marker>["']${REDACTED.replace(/[[\]]/g, "\\$&")}["'])`;
const PUNCTUATION = String.raw`(?<punctuation>\s*[{}\[\],:]\s*)`;
const LAST_DIGITS = String.raw`(?<digits>\d+(?:\.\d+)?(?=\s*[,}\]]))`;
const ESCAPE = String.raw`(?<escape>\\u[dD][89abAB][\da-fA-F]{2}\\u[dD][c-fC-F][\da-fA-F]{2}|\\u[\da-fA-F]{4}|\\["\\/bfnrt])`;
const OTHER = String.raw`(?<blank>\s+)|\P{M}\p{M}{0,3}|\p{M}`;

const WORDS = new RegExp([MARKER, ESCAPE, OTHER].join("|"), "gu");
const JSON_TEXT = new RegExp([MARKER, PUNCTUATION, LAST_DIGITS, ESCAPE, OTHER].join("|"), "gu");
/** A quote, a bracket or an indented line. Without one, "10:30" and "Doe, Jo" are just words. */
const LOOKS_LIKE_JSON = /["{}[\]]|,\s\s/;

/** Enough letters to pass over most rows, and few enough for a quick pattern. */
const WORD_START = 3;
const NOT_ASCII = /\P{ASCII}/u;

function asTyped(text: string): string {
  return [...text].map(characterPattern).join("");
}

function readPart({ 0: text, groups = {} }: RegExpExecArray): Part {
  if (groups.marker) return { pattern: anyOf([asTyped(text), GAP]), stored: ".*" };
  if (groups.blank) return { pattern: `${space(text)}+` };
  if (groups.punctuation) {
    const [before = "", after = ""] = text.split(/\S/).map((blank) => `${blank ? space(blank) : "\\s"}*`);
    return { pattern: before + characterPattern(text.trim()) + after };
  }
  // A view shows 12.50 as 12.5.
  if (groups.digits)
    return {
      pattern: asTyped(text) + (text.includes(".") ? "0*" : "(?:\\.0+)?"),
      plain: text,
      literal: text,
    };
  // Either JSON's escape, or a backslash that is meant as one, as in C:\new.
  if (groups.escape)
    return { pattern: anyOf([characterPattern(JSON.parse(`"${text}"`) as string), asTyped(text)]) };
  return {
    pattern: characterPattern(text),
    literal: text,
    plain: isPlain(text) ? text : undefined,
    letter: /^[\w\P{ASCII}]+$/u.test(text) ? text : undefined,
  };
}

function runsOf(parts: readonly Part[], kind: "plain" | "letter"): string[] {
  const runs = parts
    .map((part) => part[kind] ?? " ")
    .join("")
    .split(" ");
  return [...new Set(runs)].filter(Boolean).sort((a, b) => b.length - a.length);
}

function wordClue(word: string): Clue {
  const start = [...word.slice(word.search(NOT_ASCII)).matchAll(WORDS)].slice(0, WORD_START);
  return {
    forms: [...new Set([word, word.normalize("NFC"), word.normalize("NFD")])],
    start: start.map(([letter]) => characterPattern(letter)).join(""),
  };
}

/** Digits are likelier than words to be a value, and not a key that every row has. */
function cluesOf(parts: readonly Part[]): Clue[] {
  const pieces = runsOf(parts, "plain").map((run) => ({ piece: run.toLowerCase() }));
  const long = pieces.filter(({ piece }) => piece.length > 1);
  const words = runsOf(parts, "letter").filter((run) => NOT_ASCII.test(run));
  return [
    ...long.filter(({ piece }) => /\d/.test(piece)),
    ...long.filter(({ piece }) => !/\d/.test(piece)),
    ...words.map(wordClue),
    ...pieces.filter(({ piece }) => piece.length === 1),
  ];
}

export function readSearch(q: string): Search {
  const isJson = LOOKS_LIKE_JSON.test(q);
  // A list cuts a long payload short with an ellipsis.
  const text = isJson ? q.replace(/…$/, "") : q;
  const parts = [...text.matchAll(isJson ? JSON_TEXT : WORDS)].map(readPart);
  return {
    text,
    literal: parts.map(({ literal = " " }) => literal).join(""),
    stored: parts.map(({ pattern, stored = pattern }) => stored).join(""),
    masked: parts.map(({ pattern }) => pattern).join(""),
    clues: cluesOf(parts),
  };
}
