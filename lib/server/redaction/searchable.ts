import type postgres from "postgres";
import type { Queryable } from "../../../db/connection";
import { ANSWER_MASKS, RECEIVER_ANSWERED } from "../../model/masking/mask-url";
import { PRINTED_KEY_PATTERN, PRINTED_VALUE_PATTERN } from "../../model/masking/printed-objects";
import { COLON_PATTERN, REDACTED } from "../../model/masking/redaction";
import { HARMLESS_PATTERN, secretNamePattern, STEMS } from "../../model/masking/secret-names";

// The redactor's work, done in SQL by `signalbox.hide_secrets`. Steps put a mark before the value of each secret key,
// take it off the keys that are spared, and then replace the marked values. A regular expression cannot count
// brackets or quotings, so they hide more than a view does, never less: of JSON quoted in a string, the rest of that
// string, and after a value that is too deep or cut off, all that follows.

/** Text that must be there for the step to run (`%` stands for any), a pattern, its replacement and its flags. */
type Step = [needs: string, pattern: string, replacement: string, flags?: string];

// Characters that JSON never holds. No match can span a GAP, which stands for what was taken out.
export const GAP = "\u0001";
const [MARK, NAME_START, NAME_END] = ["\u0002", "\u0003", "\u0004"];
// The patterns of the config's keys go in place of these.
const [REDACT, REVEAL] = ["<redact>", "<reveal>"];

const STRING_BODY = String.raw`(?:[^"\\]|\\.)*`;
const STRING = `"${STRING_BODY}"`;
const SCALAR = String.raw`[^\s,}\]"\[{${MARK}][^\s,}\]]*`;

function nested(depth: number): string {
  return String.raw`[\[{](?:[^"\[\]{}]|${STRING}${depth > 1 ? `|${nested(depth - 1)}` : ""})*[\]}]`;
}

/** Marks the values of secret keys, whose names lie between `start` and `end` and hold none of `stops`. */
function marking(needs: string, start: string, end: string, stops: string): Step[] {
  return [
    [needs, secretNamePattern(stops) + end, `\\&${MARK}`],
    [MARK, `(${HARMLESS_PATTERN}${end})${MARK}`, "\\1"],
    ["\\u00", String.raw`\\u00[2-7][^${stops}]*${end}`, `\\&${MARK}`],
    [MARK, `(${start}${REVEAL}${end})${MARK}+`, "\\1", "gi"],
    [MARK, `${MARK}+(true|false|null)`, "\\1"],
    [needs, start + REDACT + end, `\\&${MARK}`, "gi"],
  ];
}

function jsonSteps(gap: string): Step[] {
  return [
    ...marking('"%:', '"', String.raw`\\*"${COLON_PATTERN}`, '"'),
    ['\\"', String.raw`(\\"${COLON_PATTERN})${MARK}${STRING_BODY}`, `\\1${gap}`],
    [MARK, `${MARK}+(?:${STRING}|${SCALAR})`, gap],
    [MARK, `${MARK}+${nested(4)}`, gap],
    [MARK, `${MARK}.*`, gap],
  ];
}

function printedSteps(gap: string): Step[] {
  const bounds = NAME_START + NAME_END;
  const named = `\\1${NAME_START}\\2${NAME_END}\\3`;
  return [
    [" ", `${PRINTED_KEY_PATTERN}(?=${PRINTED_VALUE_PATTERN})`, named],
    ...marking(NAME_END, `${NAME_START}'?`, `'?${NAME_END}(?::| =>) `, bounds),
    [MARK, String.raw`${MARK}+(?:'[^'"\\]*'|-?\d[\w.]*)`, gap],
    [MARK, `${MARK}.*`, gap],
    [NAME_END, `[${bounds}]`, ""],
  ];
}

/** .NET spells a quote in a string as `\u0022`. At any depth of quoting, these leave it inside that string. */
const QUOTE_STEPS: Step[] = [
  ["u0022", String.raw`(?<!\\)((?:\\\\)*\\)u0022`, '\\1"'],
  ["u0022", String.raw`(\\)u0022`, '\\1\\\\"'],
];

function stepsWith(jsonGap: string, printedGap: string): string {
  const answers = ANSWER_MASKS.map(([pattern, mask]): Step => [RECEIVER_ANSWERED, pattern, mask]);
  const steps = [...QUOTE_STEPS, ...printedSteps(printedGap), ...jsonSteps(jsonGap), ...answers];
  return JSON.stringify(
    steps.map(([needs, pattern, replacement, flags = "g"]) => [
      `%${needs.replace("\\", "\\\\")}%`,
      pattern,
      replacement,
      flags,
    ]),
  );
}

const FOR_SEARCH = stepsWith(GAP, GAP);
const FOR_DISPLAY = stepsWith(`"${REDACTED}"`, `'${REDACTED}'`);
const HINTS = [...STEMS, RECEIVER_ANSWERED.toLowerCase()];

function published(sql: Queryable, setting: string): postgres.Fragment {
  return sql`(select settings ->> ${setting}::text from signalbox.catalogue where kind = 'engine' limit 1)`;
}

/** The database works out the subqueries once for a statement. A step for keys that the config lacks is left out. */
function hide(sql: Queryable, text: postgres.Fragment, steps: string, sought?: string): postgres.Fragment {
  return sql`signalbox.hide_secrets(${text}, ${sought ?? null}::text, ${HINTS}::text[], ${published(sql, "redactPattern")}, (
    select array_agg(array[step ->> 0, pattern, step ->> 2, step ->> 3] order by place)
    from json_array_elements(${steps}::text::json) with ordinality as steps (step, place),
      lateral (select case
        when strpos(step ->> 1, ${REDACT}::text) > 0 then replace(step ->> 1, ${REDACT}::text, ${published(sql, "redactPattern")})
        when strpos(step ->> 1, ${REVEAL}::text) > 0 then replace(step ->> 1, ${REVEAL}::text, ${published(sql, "revealPattern")})
        else step ->> 1 end as pattern) filled
    where pattern is not null))`;
}

/**
 * The text without its secrets, for a search: what a search finds would otherwise give a value away, letter by
 * letter. It is slow, so test the whole text first. Given `sought`, it may stop at any part that holds that.
 */
export function searchable(sql: Queryable, text: postgres.Fragment, sought?: string): postgres.Fragment {
  return hide(sql, text, FOR_SEARCH, sought);
}

/** The text with markers for its secrets, which the masking of a reply leaves as it is. */
export function redactedText(sql: Queryable, text: postgres.Fragment): postgres.Fragment {
  return hide(sql, text, FOR_DISPLAY);
}
