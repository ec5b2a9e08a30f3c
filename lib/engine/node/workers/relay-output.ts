import type { Readable } from "node:stream";
import type { LogLevel } from "../../../model/jobs/evidence";
import { logJson, type LogFields } from "../../../runtime/logger";

/** Output with no line break is passed on in pieces of this many characters, so that it cannot fill the node. */
const LONGEST_LINE = 65_536;

const LEVELS: LogLevel[] = ["debug", "info", "warn", "error"];

function objectIn(line: string): Record<string, unknown> | undefined {
  try {
    return line.startsWith("{") ? (JSON.parse(line) as Record<string, unknown>) : undefined;
  } catch {
    return undefined;
  }
}

/** The user's own logger may write JSON, with levels as words or, as pino has them, in tens from 20. */
function levelOf(level: unknown): LogLevel | undefined {
  if (typeof level === "number") return LEVELS[Math.min(3, Math.max(0, Math.floor(level / 10) - 2))];
  return LEVELS.find((known) => known === level);
}

/** Logs each line that a worker prints as one JSON object. */
export function relayOutput(output: Readable, stream: "stdout" | "stderr", fields: () => LogFields): void {
  function relay(line: string): void {
    if (!line.trim()) return;
    const data = objectIn(line);
    const message = [data?.message, data?.msg].find((text) => typeof text === "string") ?? line;
    const level = levelOf(data?.level) ?? (stream === "stdout" ? "info" : "warn");
    try {
      logJson(level, "worker", message, { ...fields(), stream, data });
    } catch {
      // Nested too deep to be written again.
      logJson(level, "worker", line, { ...fields(), stream });
    }
  }

  let pending = "";
  output.setEncoding("utf8").on("data", (text: string) => {
    const lines = (pending + text).split(/\r?\n/);
    pending = lines.pop() ?? "";
    for (const line of lines) relay(line);
    for (; pending.length > LONGEST_LINE; pending = pending.slice(LONGEST_LINE))
      relay(pending.slice(0, LONGEST_LINE));
  });
  output.on("error", () => {}).once("close", () => relay(pending));
}
