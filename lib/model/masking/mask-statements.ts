import { maskSqlAmongProse } from "./mask-sql";

/** A name, which may be quoted, qualified or masked already. */
const NAME = String.raw`[\w$."\x60\\\x80-\uffff]{1,200}`;

/** In the shapes, a space stands for white space, also as JSON spells it, and `~` for the same or none. */
function anyOf(shapes: readonly string[], before = ""): RegExp {
  const blank = String.raw`(?:\s|\\[nrt])`;
  const source = shapes.join("|").replaceAll(" ", `${blank}{1,200}`).replaceAll("~", `${blank}{0,200}`);
  return new RegExp(String.raw`(?:\b|(?<=\\[nrt]))${before}(?:${source})`, "i");
}

/** Openings that prose does not have. */
const SURE = anyOf([
  String.raw`select (?:distinct )?(?:[*'($]|[ebxn]'|case when\b|-?\d[\d.]{0,40}~(?:[,;)"+*]|::|(?:as|from)\b|$))`,
  String.raw`select (?:distinct )?${NAME}(?:\(|::|~(?:\|\||,~'))`,
  String.raw`insert into ${NAME}(?:~\(| (?:values|select)\b)`,
  String.raw`update (?:only )?${NAME}(?: as)?(?: ${NAME})? set (?:\(|${NAME}~=)`,
  String.raw`(?:call|perform|exec|execute) ${NAME}(?:\((?!\))| \(~(?:'|\d{1,40}~,))`,
  String.raw`(?:where|having) (?:not )?\({0,9}${NAME}(?:\(|~(?:[<>=]|!=|::|->|@>)| (?:not )?(?:in~\(|(?:i?like|between) ['\d]))`,
  String.raw`values~\(~(?:[ebxn]?'|\$|-?\d[\d.]{0,40}~[,)])`,
  String.raw`with (?:recursive )?${NAME} as~\(`,
  String.raw`do \$`,
]);

/** Openings that prose has too, unless the word before gives it away, as in "could not select a carrier". */
const LIKELY = anyOf(
  [
    "select ",
    "(?:insert into|merge into|delete from|comment on) ",
    String.raw`(?:create|alter|drop) (?:or replace |unique |temp |temporary |materialized )?(?:table|index|view|function|procedure|trigger|type|domain|sequence|role|user|database|system|server|subscription|policy) `,
    String.raw`set (?:local |session )?${NAME}(?:~=| to )`,
    String.raw`copy ${NAME}(?:~\(| (?:from|to) )`,
    String.raw`notify ${NAME}~,`,
  ],
  String.raw`(?<!(?:not|n't|\bto|please|must)\s)`,
);

/** What makes SQL of a likely opening: a literal, or a place for one. */
const LITERAL =
  /(?<!\w)[ebxn]?'|\$\w{0,63}\$|\s(?:[<>]|[<>!]?=)\s|\w\((?!\))|,\s{0,200}\d+\s{0,200}(?:,|from\b)|\b(?:limit|offset|default)\s+\d/i;

/** Text without the literals of any SQL in it. Nothing tells where a statement ends, so it runs to the end of the text. */
export function maskStatements(text: string): string {
  const likely = text.search(LIKELY);
  const starts = [text.search(SURE), likely >= 0 && LITERAL.test(text.slice(likely)) ? likely : -1];
  const start = Math.min(text.length, ...starts.filter((at) => at >= 0));
  return text.slice(0, start) + maskSqlAmongProse(text.slice(start));
}
