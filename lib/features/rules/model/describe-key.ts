import { formatDuration } from "../../../model/duration";
import type { RuleView } from "./api";

/** "new.id, debounced by 5 s, for at most 1 min" */
export function describeKey({ key, debounce }: Pick<RuleView, "key" | "debounce">): string | null {
  if (!debounce) return key;
  const most = debounce.max === undefined ? "" : `, for at most ${formatDuration(debounce.max)}`;
  return `${key}, debounced by ${formatDuration(debounce.wait)}${most}`;
}
