import { SignalboxError } from "../../../model/errors";
import type { Draft } from "../model/api";
import { lexSql, type Token } from "../model/lex-sql";
import {
  atLine,
  isParam,
  ONLY_READS,
  paramOf,
  statementProblem,
  unusedProblem,
  type SqlProblem,
} from "../model/statement";

/** What a rollback would not undo. */
const LASTING = /^(pg_((try_)?advisory_\w+|(terminate|cancel)_backend|logical_emit_message)|dblink\w*)$/;
/** They run SQL that is given as a value, in which any call could hide. */
const EVALUATING = /^(query_to_xml\w*|ts_stat|ts_rewrite|crosstab\d?|connectby|xpath_table)$/;

/**
 * A report can define no function, so it reaches these only by their names, or through what the database's owners have
 * defined. For that there are the transaction and the guard.
 */
function callProblem({ kind, text }: Token, [next, first, comma]: Token[]): string | undefined {
  if (text === "u" && next?.text === "&" && first?.text.startsWith('"'))
    return 'Write the name itself, without U&"…"';
  if (kind === "quoted" && !text.startsWith('"')) return undefined;
  const name = text.replaceAll('"', "").split(".").at(-1) ?? "";
  if (LASTING.test(name) || EVALUATING.test(name)) return `A report may not call ${name}`;
  // Before PostgreSQL 16 it can reset transaction_read_only, and a sequence is not rolled back.
  const isPlain = /^'(?!transaction_read_only')[\w.]+'$/i.test(first?.text ?? "") && comma?.text === ",";
  if (name !== "set_config" || isPlain) return undefined;
  return `${ONLY_READS}: set_config takes a setting's name in quotes, and not transaction_read_only`;
}

function useProblem({ sql, params }: Draft, names: string[]): SqlProblem | undefined {
  const tokens = lexSql(sql);
  for (const [at, token] of tokens.entries()) {
    const { text, line } = token;
    const message = callProblem(token, tokens.slice(at + 1, at + 4));
    if (message) return { line, message };
    const member = isParam(token, names) ? text.split(".")[1] : undefined;
    const isPeriod = params.some(({ name, type }) => name === paramOf(token) && type === "period");
    if (member && !(isPeriod && ["start", "end"].includes(member)))
      return {
        line,
        message: `:${text} is an unknown parameter. Only a period has parts, which are .start and .end`,
      };
  }
  return undefined;
}

/** Throws for what is wrong with saved SQL and needs no server to tell. */
export function refuseDraft(draft: Draft): void {
  const names = draft.params.map(({ name }) => name);
  const problem = statementProblem(draft.sql, names) ?? useProblem(draft, names);
  if (problem) throw new SignalboxError("invalid", `sql: ${atLine(problem)}`);
  const unused = unusedProblem(draft.sql, names);
  if (unused) throw new SignalboxError("invalid", `params: ${unused}`);
}
