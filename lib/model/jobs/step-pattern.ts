/** A UUID, a hash or a number. PostgreSQL reads it as JavaScript does. */
export const STEP_NUMBER = "[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}|[0-9a-f]{16,}|[0-9]+";
export const NUMBER_MARK = "#";

const NUMBERS = new RegExp(STEP_NUMBER, "g");

/** What the steps of one loop have in common: `send-#` for `send-1` and `send-2`. */
export function stepPattern(name: string): string {
  return name.replace(NUMBERS, NUMBER_MARK);
}
