import { deliveryError } from "../../destinations/delivery-error";
import { messageOf } from "../../model/errors";
import { roundedNumberFault, toJsonText } from "../../model/text/json-text";

/** `text` is what is stored. In `value`, which a report is made from, a whole number that would be rounded is a string. */
export interface Result {
  text: string;
  value: unknown;
}

const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;

function quoteLongNumbers(text: string): string {
  return text.replace(STRING_OR_NUMBER, (token) =>
    /^-?\d{16,}$/.test(token) && roundedNumberFault(token) ? `"${token}"` : token,
  );
}

/** Throws a `SyntaxError` unless the text is JSON. */
export function toResult(json: string): Result {
  const parsed: unknown = JSON.parse(json);
  try {
    toJsonText(parsed, "result", false);
  } catch (error) {
    throw deliveryError(`The ${messageOf(error)}`, { cause: "reply-too-large" });
  }
  // In JSON a line break can only be white space.
  const text = json.trim().replace(/[\r\n]/g, " ");
  return { text, value: roundedNumberFault(text) ? JSON.parse(quoteLongNumbers(text)) : parsed };
}
