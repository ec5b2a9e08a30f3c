import {
  backslashesBefore,
  DATA_FIELDS,
  escapesAt,
  levelOf,
  mapFields,
  mapStrings,
  valueEnd,
  withPlainQuotes,
} from "./json-scan";
import { PRINTED_HINT, redactPrinted } from "./printed-objects";
import { COLON_PATTERN, keyPattern, REDACTED } from "./redaction";
import { judgeKeys, STEMS, type RedactionKeys } from "./secret-names";

export interface Redactor {
  /** A payload or the like, whole or cut off. */
  data(text: string): string;
  /** A reply of the API. */
  reply(text: string): string;
}

/** These may quote users' data too. */
const NOTE_FIELDS = ["evidence", "detail"];
const CHANGE_FIELDS = ["before", "after"];

const KEY_END = new RegExp(`"${COLON_PATTERN}`, "g");
/** A built-in name does not hide these: `has_password: true` is no secret. */
const NO_SECRET = /^(?:true|false|null)/;
/** What the audit log writes in place of a secret. */
const AUDIT_WORDS = /^"(?:|\(new\)|\(hidden\)|none|password|new password|created)"$/;

export function createRedactor(keys: RedactionKeys): Redactor {
  const judge = judgeKeys(keys);
  const stems = STEMS.map((stem) => stem.replace("\\", "\\\\"));
  const anyName = new RegExp([...stems, keyPattern(keys.redact) ?? []].flat().join("|"), "i");

  function mask(text: string, leastLevel: number, isChange = false): string {
    let [masked, copied] = ["", 0];
    for (const { 0: found, index } of text.matchAll(KEY_END)) {
      if (index <= copied) continue;
      const backslashes = backslashesBefore(text, index);
      const level = levelOf(backslashes);
      if (level < leastLevel) continue;
      const name = text.slice(text.lastIndexOf('"', index - 1) + 1, index - backslashes);
      const secrecy = judge(name);
      if (!secrecy) continue;
      const start = index + found.length;
      const end = valueEnd(text, start, level);
      const value = text.slice(start, end);
      // An import's audit row has keys such as "Password report: cron".
      const isOwn = isChange && (AUDIT_WORDS.test(value) || name.includes(": "));
      if (!value || (secrecy === "built-in" && (isOwn || NO_SECRET.test(value)))) continue;
      const quote = `${"\\".repeat(escapesAt(level))}"`;
      masked += text.slice(copied, start) + quote + REDACTED + quote;
      copied = end;
    }
    return masked + text.slice(copied);
  }

  /** Only a string that holds a secret has its quotes respelt. */
  function maskRespelt(value: string): string {
    const plain = withPlainQuotes(JSON.stringify(value), { deep: true });
    const masked = mask(plain, 1);
    return masked === plain ? value : (JSON.parse(masked) as string);
  }

  function redacting(maskJson: (text: string) => string): (text: string) => string {
    return (text) => {
      if (!anyName.test(text)) return text;
      const respelt = withPlainQuotes(text, { deep: false });
      const plain = mapStrings(respelt, /u0022/g, maskRespelt);
      const masked = maskJson(mapStrings(plain, PRINTED_HINT, (value) => redactPrinted(value, judge)));
      return masked === respelt ? text : masked;
    };
  }

  return {
    data: redacting((text) => mask(text, 0)),
    reply: redacting((text) =>
      mapFields(
        text,
        [...DATA_FIELDS, ...NOTE_FIELDS, ...CHANGE_FIELDS],
        (value, field) => mask(value, 0, CHANGE_FIELDS.includes(field)),
        (rest) => mask(rest, 1),
      ),
    ),
  };
}
