import type postgres from "postgres";
import type { Queryable } from "../../../db/connection";
import { allOf } from "../../../db/fragments";
import { searchable } from "../redaction/searchable";
import { RARE_ESCAPE } from "./character-patterns";
import { readSearch, type Clue } from "./read-search";

type Fragment = postgres.Fragment;

export interface Searched {
  /** Text that is shown whole. It is searched as one line, with spaces between. */
  open: readonly Fragment[];
  /** Text that may hold secrets, and ends that line. */
  message?: Fragment;
  /** JSON text that may hold secrets. */
  data?: Fragment;
  /** Text that holds all of the above and is quicker to get, where there is such. */
  raw?: readonly Fragment[];
}

const MOST_CLUES = 8;

/**
 * Whether a row holds `q`, in any case and spelling, outside its secrets. Each of three tests costs several times as
 * much as the one before: for plain parts of `q`, for its pattern, and for its pattern once the secrets are out.
 */
export function searchCondition(sql: Queryable, q: string, { open, message, data, raw }: Searched): Fragment {
  const search = readSearch(q);
  const anyOf = (tests: Fragment[]): Fragment => tests.reduce((any, test) => sql`${any} or ${test}`);
  const bytes = (text: Fragment): Fragment => sql`(${text})::text collate "C"`;

  const columns = raw ?? [data, ...open, message].filter((text) => text !== undefined);
  const escapes = (text: Fragment, pattern: string): Fragment =>
    sql`case when strpos(${bytes(text)}, ${"\\u"}::text) > 0 then ${bytes(text)} ~* ${pattern}::text end`;
  const holds = (text: Fragment, clue: Clue): Fragment[] =>
    "piece" in clue
      ? [
          sql`strpos(${/[a-z]/.test(clue.piece) ? sql`lower(${bytes(text)})` : bytes(text)}, ${clue.piece}) > 0`,
        ]
      : [
          ...clue.forms.map((form) => sql`strpos(lower((${text})::text), lower(${form}::text)) > 0`),
          escapes(text, clue.start),
        ];
  // An `and` stops at false, but not at the null that an empty column gives.
  const mayHold = search.clues
    .slice(0, MOST_CLUES)
    .map((clue) => sql`(${anyOf(columns.flatMap((text) => holds(text, clue)))}) is true`);

  const matches = (pattern: string, read: (text: Fragment) => Fragment): Fragment => {
    const words = [...open, ...(message ? [read(message)] : [])].reduce((all, text) => sql`${all}, ${text}`);
    const texts = [sql`concat_ws(' ', ${words})`, ...(data ? [read(data)] : [])];
    // Most matches are spelt as they were typed, and need no pattern.
    const asTyped = data ? [sql`strpos(${bytes(read(data))}, ${search.text}::text) > 0`] : [];
    return anyOf([...asTyped, ...texts.map((text) => sql`${bytes(text)} ~* ${pattern}::text`)]);
  };

  return sql`case when ${allOf(sql, mayHold)} or ${anyOf(columns.map((text) => escapes(text, RARE_ESCAPE)))} then
    case when ${matches(search.stored, (text) => text)}
      then ${matches(search.masked, (text) => searchable(sql, text, search.text))} else false end
    else false end`;
}
