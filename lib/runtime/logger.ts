import type { LogLevel } from "../model/jobs/evidence";
import { printableJson, printableLines } from "./printable";

export const LOG_FORMATS = ["text", "json"] as const;

/** Shown only in JSON. A text line says in its message what a person needs. */
export type LogFields = Record<string, unknown>;

export interface Log {
  info(message: string, fields?: LogFields): void;
  warn(message: string, fields?: LogFields): void;
  error(message: string, fields?: LogFields): void;
}

/** Taken now, since a command that logs JSON goes on to wrap whatever else is written there. */
const writeLine = process.stderr.write.bind(process.stderr);

/** `--log-format` sets the variable too, so that workers follow. */
export function logsAreJson(): boolean {
  return process.env.SIGNALBOX_LOG_FORMAT === "json";
}

export function jsonLogLine(level: LogLevel, source: string, message: string, fields?: LogFields): string {
  const time = new Date().toISOString();
  return `${printableJson(JSON.stringify({ time, level, source, message, ...fields }))}\n`;
}

export function logJson(level: LogLevel, source: string, message: string, fields?: LogFields): void {
  writeLine(jsonLogLine(level, source, message, fields));
}

/**
 * Timestamped lines on standard error, which leaves standard output to a command's result. A field that is named after
 * the source names it: `createLog("node", { node: "eu-1" })` writes "node eu-1: …".
 */
export function createLog(source: string, shared: Record<string, string> = {}): Log {
  const label = shared[source] ? `${source} ${shared[source]}` : source;
  const writer =
    (level: LogLevel) =>
    (message: string, fields?: LogFields): void => {
      if (logsAreJson()) return logJson(level, source, message, { ...shared, ...fields });
      const line = `${new Date().toISOString()} ${level.padEnd(5)} ${label}: ${message}`;
      process.stderr.write(`${printableLines(line)}\n`);
    };
  return { info: writer("info"), warn: writer("warn"), error: writer("error") };
}
