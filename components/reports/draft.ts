import type { Content, ReportDetail } from "@/lib/features/reports/model/api";
import { lexSql } from "@/lib/features/reports/model/lex-sql";
import type { Param, ParamType } from "@/lib/features/reports/model/params";
import { paramsNamedIn } from "@/lib/features/reports/model/statement";

/** What an editor holds. Its `params` keep those that have left the SQL, in case they come back. */
export interface Edit extends Content {
  /** The version that it started from. */
  version: number;
}

export function editOf(stored: ReportDetail | undefined): Edit {
  const { name = "", description = "", sql, params, version } = stored ?? {};
  return { name, description, sql: sql ?? "", params: params ?? [], version: version ?? 0 };
}

const BY_NAME: [RegExp, ParamType][] = [
  [/(^|_)(period|week|month|quarter)$/i, "period"],
  [/(^|_)(date|day|from|since|until|start|end)$/i, "date"],
];

/** A first guess at a parameter that has just been typed. */
function guess(sql: string, name: string): Param {
  const tokens = lexSql(sql);
  const uses = tokens.flatMap(({ kind, text }, at) =>
    kind === "param" && text.split(".")[0] === name
      ? {
          text,
          before: tokens
            .slice(Math.max(0, at - 2), at)
            .map((each) => each.text)
            .join(""),
          after: tokens[at + 1]?.text,
        }
      : [],
  );
  const isPeriod = uses.some(({ text, before }) => text !== name || before === "<@");
  const type = isPeriod ? "period" : (BY_NAME.find(([pattern]) => pattern.test(name))?.[1] ?? "text");
  const list =
    !isPeriod && uses.some(({ before, after }) => /^(in|any|all)\($/.test(before) && after === ")");
  const optional = uses.some(({ after }) => after === "is");
  return {
    name,
    type: list && type === "period" ? "text" : type,
    ...(list && { list }),
    ...(optional && { optional }),
  };
}

/** What would be saved: each parameter that the SQL names, and no other. */
export function contentOf({ name, description, sql, params }: Edit): Content {
  const named = paramsNamedIn(
    sql,
    params.map((param) => param.name),
  );
  const kept = params.filter((param) => named.includes(param.name));
  const added = named
    .filter((each) => !kept.some((param) => param.name === each))
    .map((each) => guess(sql, each));
  return { name: name.trim(), description, sql, params: [...kept, ...added] };
}

/** Edits that are not saved, by their report's name. They outlast a visit to another page of the console. */
export const unsavedEdits = new Map<string | undefined, Edit>();
