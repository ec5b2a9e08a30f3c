import { errorCode, isUnreachable } from "../../../../db/faults";
import { messageOf, PermanentError } from "../../../model/errors";
import { lexSql, type Token } from "../model/lex-sql";
import { atLine, ONLY_READS, type SqlProblem } from "../model/statement";

/** A fault of a report that no retry can mend. Its stack would show only our own code, so it has none. */
export class ReportError extends PermanentError {
  override name = "ReportError";
  override stack = "";

  /** `sql`: it would fail with any params and any data. `run`: with these. `off`: saved reports are. */
  constructor(
    readonly about: "sql" | "run" | "timeout" | "off",
    problem: string | SqlProblem,
  ) {
    super(typeof problem === "string" ? problem : atLine(problem));
  }
}

const fieldOf = (error: unknown, name: string): string => String(Reflect.get(Object(error), name) ?? "");

const isCall = (token: Token, next: Token | undefined): boolean =>
  token.kind === "word" && next?.text === "(";

/** The line of the first token that passes, or else of the first of all. */
export function lineWhere(
  sql: string,
  ...tests: ((token: Token, at: number, all: Token[]) => boolean)[]
): number {
  const tokens = lexSql(sql);
  for (const test of tests) {
    const found = tokens.find(test);
    if (found) return found.line;
  }
  return tokens[0]?.line ?? 1;
}

/** For a fault with no position: the clause that writes, or else a function or table that the server names. */
function guessLine(sql: string, error: unknown): number {
  const message = messageOf(error);
  const said = `${message} ${fieldOf(error, "where")}`.toLowerCase();
  const named = new Set(
    said.match(/[\p{L}\p{N}_]+(?=\()|(?<=(?:table|view|sequence|schema|function) |")[\p{L}\p{N}_]+/gu),
  );
  return lineWhere(
    sql,
    ({ text }, at, all) =>
      (/data-modifying/.test(message) &&
        /^(insert|update|delete|merge)$/.test(text) &&
        all[at - 1]?.text === "(") ||
      (/\bFOR\b/.test(message) && text === "for" && /^(update|share|no|key)$/.test(all[at + 1]?.text ?? "")),
    ({ kind, text }) => kind === "word" && named.has(text),
    (token, at, all) => isCall(token, all[at + 1]) && /^(set_config|\w+_to_xml\w*)$/.test(token.text),
  );
}

/** Classes of SQLSTATE: a deadlock or a conflict with recovery, a lack of resources, and a lock that was not to be had. */
const MAY_PASS = /^(40|53|55P03)/;
/** A write or a commit, what is not supported, and a wrong name or a missing privilege. */
const OF_THE_SQL = /^(25|2D|0A|42|3F)/;
const WRITES = /read-only transaction|read-write mode|data-modifying|INTO is not allowed|cannot specify INTO/;

/**
 * The server's error as a `ReportError` with its line, unless a retry may help. `sent` is the statement that its position
 * counts in, if the fault came before any row was asked for.
 */
export function toReportError(error: unknown, sql: string, sent?: string): unknown {
  const code = errorCode(error) ?? "";
  if (!fieldOf(error, "severity") || isUnreachable(error) || MAY_PASS.test(code)) return error;
  const position = Number(fieldOf(error, "position"));
  // The server counts code points.
  const before = sent && position ? [...sent].slice(0, position - 1) : undefined;
  const line = before ? before.filter((char) => char === "\n").length + 1 : guessLine(sql, error);
  const said = messageOf(error)
    .replace("DECLARE CURSOR must not contain", "it has")
    .replace("DECLARE CURSOR cannot specify INTO", "it has SELECT INTO");
  const hint = fieldOf(error, "hint");
  const message = WRITES.test(messageOf(error)) ? `${ONLY_READS}: ${said}` : hint ? `${said}. ${hint}` : said;
  const isOfSql = sent !== undefined || OF_THE_SQL.test(code);
  return new ReportError(isOfSql ? "sql" : "run", isOfSql ? { line, message } : message);
}
