import { messageOf, SignalboxError } from "../errors";
import { cutShort } from "./words";

// Readers of what a person typed into a form, a CSV cell or a flag. Each returns the one thing that the text can mean,
// or throws an `invalid` error. With `field`, the message starts with that name, as the API's own refusals do.

function refusal(problem: string, field?: string): SignalboxError {
  return new SignalboxError("invalid", field ? `${field}: ${problem}` : problem);
}

function quoted(text: string): string {
  return `"${cutShort(text, 40)}"`;
}

const UNITS: [RegExp, number][] = [
  [/^(ms|msecs?|milliseconds?)$/, 1],
  [/^(s|secs?|seconds?)$/, 1000],
  [/^(m|mins?|minutes?)$/, 60_000],
  [/^(h|hrs?|hours?)$/, 3_600_000],
  [/^(d|days?)$/, 86_400_000],
  [/^(w|weeks?)$/, 604_800_000],
];
const DURATION_PART = /(\d{1,15}(?:\.\d{1,9})?|\.\d{1,9})\s*([a-z]+)\s*/gy;
const DURATION_EXAMPLES = "such as 250ms, 30s, 10m, 2h or 7d";

/** Milliseconds, from "90s", "1.5h", "5 minutes" or the console's own "2 h 5 min". Only 0 needs no unit. */
export function readDuration(typed: string, field?: string): number {
  const text = typed.trim().toLowerCase();
  const refuse = (problem: string): SignalboxError => refusal(`${quoted(typed.trim())} ${problem}`, field);
  if (text === "") throw refusal(`is empty. Write a duration ${DURATION_EXAMPLES}`, field);
  if (text === "0") return 0;
  if (/^\d{1,15}(\.\d{1,9})?$/.test(text))
    throw refuse(`needs a unit, such as ${text}s, ${text}m or ${text}h`);
  if (/\d,\d/.test(text))
    throw refuse(
      "has a comma, which can be read in two ways. Write a point and a unit, as in 1.5h, or 1500ms",
    );
  if (/^-\s*\d/.test(text)) throw refuse("is negative");

  let [total, read, larger] = [0, 0, Infinity];
  for (const [part, amount, unit = ""] of text.matchAll(DURATION_PART)) {
    const unitMs = UNITS.find(([names]) => names.test(unit))?.[1];
    if (unitMs === undefined || unitMs >= larger) break;
    total += Number(amount) * unitMs;
    read += part.length;
    larger = unitMs;
  }
  if (read < text.length) throw refuse(`is no duration. Write one ${DURATION_EXAMPLES}`);
  if (total > 0 && total < 1) throw refuse("is less than a millisecond");
  return Math.round(total);
}

/** Commas are taken only between groups of three digits, as the console writes counts. */
export function readWholeNumber(typed: string, field?: string): number {
  const text = typed.trim();
  if (text === "") throw refusal("is empty. Write a whole number", field);
  if (!/^[-+]?(\d+|[1-9]\d{0,2}(,\d{3})+)$/.test(text))
    throw refusal(`${quoted(text)} is not a whole number in plain digits, such as 15 or 1500`, field);
  const number = Number(text.replaceAll(",", ""));
  if (!Number.isSafeInteger(number)) throw refusal(`${quoted(text)} is too large`, field);
  return number;
}

/** Where a fraction is allowed, "1,500" has two readings, so no comma is taken. */
export function readDecimal(typed: string, field?: string): number {
  const text = typed.trim();
  if (text === "") throw refusal("is empty. Write a number", field);
  if (/^[-+]?(\d{1,15}(\.\d+)?|\.\d+)$/.test(text)) return Number(text);
  throw refusal(`${quoted(text)} is not a number in plain digits, such as 1.5 or 1500`, field);
}

function parseJson(text: string, field?: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw refusal(`is not JSON: ${messageOf(error)}`, field);
  }
}

/** The same for every way to write one number: 1500, 1.5e3 and 1500.0. */
function significand(literal: string): string {
  const [mantissa = "", exponent = "0"] = literal.toLowerCase().split("e");
  const [whole = "", fraction = ""] = mantissa.split(".");
  const digits = whole + fraction;
  const first = digits.search(/[1-9]/);
  if (first < 0) return "0";
  let end = digits.length;
  while (digits[end - 1] === "0") end--;
  return `${digits.slice(first, end)}e${whole.length - first + Number(exponent)}`;
}

/** For JSON that is kept as a JavaScript value. A number that would not come back the same is refused. */
export function readJson(text: string, field?: string): unknown {
  const value = parseJson(text, field);
  // Escapes go first, which leaves strings that are plain to match.
  const outsideStrings = text.replace(/\\./g, "").replace(/"[^"]*"/g, "");
  for (const [literal] of outsideStrings.matchAll(/\d[\d.eE+-]*/g)) {
    const number = Number(literal);
    if (Number.isFinite(number) && significand(String(number)) === significand(literal)) continue;
    const problem = `holds the number ${literal.slice(0, 40)}, which JavaScript would round: write it as a string`;
    throw refusal(problem, field);
  }
  return value;
}

/** For JSON that is kept as text: a request's body, in which each of `typed` stands digit for digit. */
export function jsonBody(values: Record<string, unknown>, typed: Record<string, string>): string {
  const members = Object.entries(typed).map(([field, text]) => {
    parseJson(text, field);
    return `${JSON.stringify(field)}:${text}`;
  });
  return `{${[JSON.stringify(values).slice(1, -1), ...members].filter(Boolean).join(",")}}`;
}

/** Why a reader refuses the text, or undefined if it does not. */
export function faultOf(read: (text: string) => unknown, text: string): string | undefined {
  try {
    read(text);
    return undefined;
  } catch (error) {
    return messageOf(error);
  }
}
