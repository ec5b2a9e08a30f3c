import { didYouMean } from "../../../model/text/suggest";
import { lexSql, type Token } from "./lex-sql";

export interface SqlProblem {
  line: number;
  message: string;
}

export const atLine = ({ line, message }: SqlProblem): string => `line ${line}: ${message}`;

/** The line that an error of the API names, if it does. */
export function lineIn(message: string): number | undefined {
  const line = /\bline (\d+): /.exec(message)?.[1];
  return line === undefined ? undefined : Number(line);
}

/** Of `:period.start`, it is `period`. */
export const paramOf = ({ text }: Token): string => text.split(".")[0] ?? text;

/** Whether the token is a parameter of a report that declares these. */
export function isParam(token: Token, declared: readonly string[]): boolean {
  return token.kind === "param" && (!token.maybeSlice || declared.includes(paramOf(token)));
}

/** In the order in which they first appear. */
export function paramsNamedIn(sql: string, declared: readonly string[] = []): string[] {
  const named = lexSql(sql).filter((token) => isParam(token, declared));
  return [...new Set(named.map(paramOf))];
}

const QUERY_STARTS = ["select", "with", "values", "table", "("];
const COMMANDS =
  `abort alter analyse analyze begin call checkpoint close cluster comment commit copy create deallocate declare
  delete discard do drop end execute explain fetch grant import insert listen load lock merge move notify prepare reassign
  refresh reindex release reset revoke rollback savepoint security set show start truncate unlisten update vacuum`.split(
    /\s+/,
  );

export const ONLY_READS = "A report may only read";

/** Whoever sets a parameter that the SQL lacks would take it for a filter, and send each customer the rows of all. */
export function unusedProblem(sql: string, declared: readonly string[]): string | undefined {
  const named = paramsNamedIn(sql, declared);
  const unused = declared.find((name) => !named.includes(name));
  return unused && `"${unused}" is declared, but the SQL has no :${unused}`;
}

/** What can be told without a server. With no `declared`, any name may be a parameter. */
export function statementProblem(sql: string, declared?: readonly string[]): SqlProblem | undefined {
  const tokens = lexSql(sql);
  const [first] = tokens;
  if (!first) return { line: 1, message: "There is no query. Write one that starts with SELECT or WITH" };
  const end = tokens.findIndex(({ text }) => text === ";");
  const second = end < 0 ? undefined : tokens.slice(end).find(({ text }) => text !== ";");
  if (second) return { line: second.line, message: "A second statement starts here. A report is one query" };
  if (first.kind === "word" && !QUERY_STARTS.includes(first.text) && COMMANDS.includes(first.text)) {
    const message = `${ONLY_READS}, with SELECT or WITH, and this is ${first.text.toUpperCase()}`;
    return { line: first.line, message };
  }
  for (const token of tokens) {
    const { kind, text, line } = token;
    if (kind === "numbered") return { line, message: `Give ${text} a name, such as :region` };
    if (declared && isParam(token, declared) && !declared.includes(paramOf(token))) {
      const hint = didYouMean(paramOf(token), declared) || " Declare it in params.";
      return { line, message: `:${paramOf(token)} is an unknown parameter.${hint}` };
    }
  }
  return undefined;
}
