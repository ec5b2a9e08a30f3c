import { messageOf } from "@/lib/model/errors";

/** What a form says under a field that must hold JSON, or null if it does. */
export function jsonProblem(text: string): string | null {
  try {
    JSON.parse(text);
    return null;
  } catch (error) {
    return `This is not JSON: ${messageOf(error)}`;
  }
}
