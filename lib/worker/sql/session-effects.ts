/** What a statement leaves on its connection once its transaction is over. */
export interface Lasting {
  what: string;
  /** What to use where a connection cannot be kept. */
  instead: string;
  /** A reset leaves no trace of it. A setting lives on in cached plans, and a custom one as an empty string. */
  resettable?: true;
}

export interface Effects {
  lasting?: Lasting;
  /** The text begins a transaction, and either ends it or does not. */
  transaction?: "closed" | "open";
}

const SET = { what: "A session-level SET", instead: "SET LOCAL inside ctx.sql.begin" };
const SET_CONFIG = {
  what: "A session-level set_config",
  instead: "SET LOCAL, or set_config(name, value, true), inside ctx.sql.begin",
};
export const LISTEN = { what: "LISTEN", instead: "a direct connection of your own" };
const STATEMENTS: [RegExp, Lasting][] = [
  [/^set\s+(?!(local|transaction(_isolation|_read_only|_deferrable)?|constraints)\b)/, SET],
  [
    /^(?!.*\bon\s+commit\s+drop\b)(create\s+(or\s+replace\s+)?((global|local)\s+)?(temp|temporary)\s|create\s+\w+\s+(if\s+not\s+exists\s+)?pg_temp\.|(select|with)\b.*(?<!(insert|merge)\s+)\binto\s+(temp|temporary)\s+(?!from\b))/s,
    { what: "A temporary table", instead: "ON COMMIT DROP inside ctx.sql.begin" },
  ],
  [/^listen\s/, LISTEN],
  [/^prepare\s+(?!transaction\b)/, { what: "PREPARE", instead: "a query with parameters" }],
  [/^declare\s.*\bwith\s+hold\s+for\b/s, { what: "A cursor WITH HOLD", instead: "a query's .cursor()" }],
  [
    /\bpg_(try_)?advisory_lock(_shared)?\s*\(/,
    {
      what: "A session-level advisory lock",
      instead: "pg_advisory_xact_lock inside ctx.sql.begin",
      resettable: true,
    },
  ],
];

const WORTH_READING =
  /\b(set|set_config|(pg_)?temp|temporary|listen|prepare|declare|begin|start)\b|advisory_lock/i;
const OPENER = /--|\/\*|"|(?<![\w$])e'|'|(?<![\w$])\$(?:[a-z_]\w*)?\$/gi;

/** Where the comment, string or quoted name ends whose `opener` ends at `from`. */
function endOf(text: string, opener: string, from: number): number {
  if (opener === "/*" || opener === "e'") {
    const marks = opener === "/*" ? /\/\*|\*\//g : /\\[^]|''|'/g;
    marks.lastIndex = from;
    for (let depth = 1, mark; (mark = marks.exec(text)?.[0]);) {
      depth += mark === "/*" ? 1 : mark === "*/" || mark === "'" ? -1 : 0;
      if (depth === 0) return marks.lastIndex;
    }
    return text.length;
  }
  const closer = opener === "--" ? "\n" : opener;
  const at = text.indexOf(closer, from);
  return at < 0 ? text.length : at + closer.length;
}

/** The text's statements with no comments, and with nothing inside quotes. A DO block's own statements count too. */
function statementsOf(text: string): string[] {
  let [code, copied] = ["", 0];
  const blocks: string[] = [];
  const openers = new RegExp(OPENER);
  for (let found; (found = openers.exec(text));) {
    const [[opener], from] = [found, openers.lastIndex];
    code += text.slice(copied, found.index);
    openers.lastIndex = copied = endOf(text, opener, from);
    if (opener.startsWith("$") && /(^|;)\s*do\s+(language\s+\w+\s+)?$/.test(code.slice(-200)))
      blocks.push(text.slice(from, copied - opener.length));
    code += opener === "--" || opener === "/*" ? " " : " '' ";
  }
  const inBlocks = blocks
    .flatMap(statementsOf)
    .flatMap((each) => each.split(/\b(?:begin|then|else|loop)\s+/));
  // In PL/pgSQL, END closes a block and not a transaction.
  const own = (code + text.slice(copied)).split(";").map((each) => each.trim());
  return [...own, ...inBlocks.filter((each) => !/^(begin|end)\b/.test(each))];
}

/** Whether a call of `set_config` has anything but true for its last argument. */
function setsForSession(statement: string, values: readonly unknown[]): boolean {
  for (const call of statement.matchAll(/\bset_config\s*\(/g)) {
    let [depth, last] = [1, ""];
    for (let at = call.index + call[0].length; at < statement.length; at++) {
      const character = statement.charAt(at);
      depth += character === "(" ? 1 : character === ")" ? -1 : 0;
      if (depth === 0) break;
      last = character === "," && depth === 1 ? "" : last + character;
    }
    const [, literal, parameter] = /^\s*(?:(true)|\$(\d+))\s*(?:::\s*bool\w*\s*)?$/.exec(last) ?? [];
    if (!literal && values[Number(parameter) - 1] !== true) return true;
  }
  return false;
}

/** Reads what SQL does to its session. It cannot see into the functions that the SQL calls. */
export function effectsOf(text: string, values: readonly unknown[] = []): Effects {
  const effects: Effects = {};
  if (!WORTH_READING.test(text)) return effects;
  for (const statement of statementsOf(text.toLowerCase())) {
    if (/^(begin|start\s+transaction)\b/.test(statement)) effects.transaction = "open";
    else if (
      /^(commit|end|abort|rollback|prepare\s+transaction)\b(?!.*\b(to|and\s+chain)\b)/s.test(statement)
    )
      effects.transaction &&= "closed";
    if (effects.lasting && !effects.lasting.resettable) continue;
    const found = setsForSession(statement, values)
      ? SET_CONFIG
      : STATEMENTS.find(([pattern]) => pattern.test(statement))?.[1];
    effects.lasting = found ?? effects.lasting;
  }
  return effects;
}
