import { maskSql } from "../../../model/masking/mask-sql";
import { toStorable } from "../../../model/text/storable-text";
import { PART } from "../../../model/time-parts";

const READ_LENGTH = 8000;
/** Of a long statement. Its tables and conditions, which tell it from others, come after its list of columns. */
const [HEAD, TAIL] = [100, 200];
const MOST_REMEMBERED = 100;

const VALUE = String.raw`-?\?(?:::\w+(?:\[\])?)?`;
const LIST = new RegExp(`(${VALUE})(?: ?, ?${VALUE})+`, "g");
const ROWS = /(\([^()]{1,500}\))(?: ?, ?\1)+/g;

const known = new Map<string, string>();

/** Statements that differ only in their values, or in how many of them a list has, get one name. */
export function nameStatement(text: string): string {
  const name = maskSql(text.slice(0, READ_LENGTH))
    .replace(/\$\d+/g, "?")
    .replace(/\s+/g, " ")
    .replace(LIST, "$1")
    .replace(ROWS, "$1")
    .trim();
  if (text.length > READ_LENGTH) return toStorable(`${name.slice(0, HEAD)} …`);
  return toStorable(name.length > HEAD + TAIL ? `${name.slice(0, HEAD)} … ${name.slice(-TAIL)}` : name);
}

export function statementPart(text: string): string {
  let part = known.get(text);
  if (part !== undefined) return part;
  part = PART.sql + nameStatement(text);
  if (known.size >= MOST_REMEMBERED) known.clear();
  if (text.length <= READ_LENGTH) known.set(text, part);
  return part;
}
