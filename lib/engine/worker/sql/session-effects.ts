/** What a statement leaves on its connection once its transaction is over. */
export interface Lasting {
  what: string;
  /** What to use where a connection cannot be kept. */
  instead: string;
}

export interface Effects {
  lasting?: Lasting;
  /** It changes the session's settings, which can be read back and put on another connection. */
  sets?: true;
  /** It leaves what no other connection can have, such as a lock or a temporary table. */
  pins?: true;
  /** A reset would leave traces of it. A setting lives on in cached plans, and a custom one as an empty string. */
  spends?: true;
  /** The text begins a transaction, and either ends it or does not. */
  transaction?: "closed" | "open";
}

const setting = (what: string, instead: string): Effects => ({
  lasting: { what, instead },
  sets: true,
  spends: true,
});
const state = (lasting: Lasting): Effects => ({ lasting, pins: true, spends: true });

const SET_CONFIG = setting(
  "A session-level set_config",
  "SET LOCAL, or set_config(name, value, true), inside ctx.sql.begin",
);
export const LISTEN = { what: "LISTEN", instead: "a direct connection of your own" };
const STATEMENTS: [RegExp, Effects][] = [
  [
    /^set\s+(?!(local|transaction(_isolation|_read_only|_deferrable)?|constraints)\b)/,
    setting("A session-level SET", "SET LOCAL inside ctx.sql.begin"),
  ],
  [/^(reset|discard\s+all)\b/, { sets: true }],
  // The driver would go on using the statements that it has prepared.
  [/^(deallocate|discard\s+all)\b/, { spends: true }],
  [
    /^(?!.*\bon\s+commit\s+drop\b)(create\s+(or\s+replace\s+)?((global|local)\s+)?(temp|temporary)\s|create\s+\w+\s+(if\s+not\s+exists\s+)?pg_temp\.|(select|with)\b.*(?<!(insert|merge)\s+)\binto\s+(temp|temporary)\s+(?!from\b))/s,
    state({ what: "A temporary table", instead: "ON COMMIT DROP inside ctx.sql.begin" }),
  ],
  [/^listen\s/, state(LISTEN)],
  [/^prepare\s+(?!transaction\b)/, state({ what: "PREPARE", instead: "a query with parameters" })],
  [
    /^declare\s.*\bwith\s+hold\s+for\b/s,
    state({ what: "A cursor WITH HOLD", instead: "a query's .cursor()" }),
  ],
  [
    /\bpg_(try_)?advisory_lock(_shared)?\s*\(/,
    {
      lasting: {
        what: "A session-level advisory lock",
        instead: "pg_advisory_xact_lock inside ctx.sql.begin",
      },
      pins: true,
    },
  ],
];

const WORTH_READING =
  /\b(set|set_config|(pg_)?temp|temporary|listen|reset|discard|deallocate|prepare|declare|begin|start)\b|advisory_lock/i;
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

/** The arguments of the call whose bracket has opened just before `from`. */
function argumentsAt(statement: string, from: number): string[] {
  const found: string[] = [];
  for (let [at, start, depth] = [from, from, 1]; at < statement.length && depth > 0; at++) {
    const character = statement.charAt(at);
    depth += character === "(" ? 1 : character === ")" ? -1 : 0;
    if (depth > 1 || (depth === 1 && character !== ",")) continue;
    found.push(statement.slice(start, at).trim());
    start = at + 1;
  }
  return found;
}

/** Of the calls of `set_config` that have anything but true for their last argument. */
function effectsOfCalls(statement: string, values: readonly unknown[]): Effects[] {
  return [...statement.matchAll(/\bset_config\s*\(/g)].flatMap((call): Effects[] => {
    const given = argumentsAt(statement, call.index + call[0].length);
    const [, literal, parameter] = /^(?:(true)|\$(\d+))\s*(?:::\s*bool\w*)?$/.exec(given.at(-1) ?? "") ?? [];
    if (literal || values[Number(parameter) - 1] === true) return [];
    // A custom setting can be read back only by its name.
    const named = /^(''|\$\d+)\s*(::\s*\w+)?$/.test(given[0] ?? "");
    return [named ? SET_CONFIG : { ...SET_CONFIG, pins: true }];
  });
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
    for (const [pattern, found] of STATEMENTS) if (pattern.test(statement)) Object.assign(effects, found);
    for (const found of effectsOfCalls(statement, values)) Object.assign(effects, found);
  }
  return effects;
}
