import { formatDuration } from "../../lib/model/duration";
import { formatCount } from "../../lib/model/text/words";
import { sentenceCase } from "../ui/format";

const INSTANT = /^\d{4}-\d\d-\d\dT[\d:.]+Z$/;
/** Settings that are stored in milliseconds, though their names do not say so. */
const DURATIONS = ["spread", "deadline", "retention", "samplingInterval", "maxFlushInterval"];
/** Numbers that count nothing. */
const IDENTIFIER = /^(id|pid|port|status)$|Id$/;
/** Left unset, they let everything through. */
const FILTERS = ["kinds"];
/** They hold the user's own keys and values, which are shown as they were given. */
const VERBATIM = ["params", "payload", "sql", "headers", "step", "fromStep", "key"];

/** "job.set-priority" becomes "Job: set priority", and "job" becomes "Job: all actions". */
export function actionInWords(action: string): string {
  const [kind = "", ...verb] = action.split(".");
  return `${sentenceCase(kind)}: ${verb.join(" ").replaceAll("-", " ") || "all actions"}`;
}

/** "sessionsEnded" becomes "sessions ended", and "waitMs" becomes "wait". */
export function keyInWords(key: string): string {
  if (!/^[a-z]+([A-Z][a-z]+)+$/.test(key)) return key;
  return key.replace(/Ms$/, "").replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`);
}

/** Any value of an audit row, however nested. `formatTime` words an instant. */
export function valueInWords(key: string, value: unknown, formatTime: (at: string) => string): string {
  if (value === null && FILTERS.includes(key)) return "all";
  if (value === null || value === undefined || value === "") return "none";
  if (VERBATIM.includes(key)) return typeof value === "string" ? value : JSON.stringify(value);
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (typeof value === "string") return INSTANT.test(value) && Date.parse(value) ? formatTime(value) : value;
  if (typeof value === "number") {
    if (key.endsWith("Ms") || DURATIONS.includes(key)) return formatDuration(value);
    return Number.isInteger(value) && !IDENTIFIER.test(key) ? formatCount(value) : String(value);
  }
  if (Array.isArray(value))
    return value.map((item) => valueInWords(key, item, formatTime)).join(", ") || "none";

  const { max, per, perKey, count, capped } = value as Record<string, unknown>;
  if (typeof max === "number" && typeof per === "number")
    return `${formatCount(max)} per ${formatDuration(per)}${perKey ? " for each key" : ""}`;
  const fields = Object.entries(value);
  if (fields.length === 2 && typeof count === "number" && typeof capped === "boolean")
    return formatCount(count, capped);
  const words = fields.map(([name, inner]) => `${keyInWords(name)} ${valueInWords(name, inner, formatTime)}`);
  return words.length > 0 ? `(${words.join("; ")})` : "none";
}
