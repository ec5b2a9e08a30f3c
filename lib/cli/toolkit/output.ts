import { driverError, errorCode, unwritableError } from "../../../db/faults";
import { isSignalboxError, messageOf } from "../../model/errors";
import { withoutPasswords } from "../../model/masking/mask-url";
import { logJson, type LogFields } from "../../runtime/logger";
import { printableLines } from "../../runtime/printable";

// A closed terminal or pipe must not cut a graceful stop short.
for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});

let remarks: NodeJS.WriteStream = process.stdout;
let json = false;

/** For a command whose output may be piped: all that `say` says from now on goes to standard error. */
export function keepStdoutForResult(): void {
  remarks = process.stderr;
}

/** From now on, remarks and the last error are lines of the JSON log. */
export function sayInJson(): void {
  json = true;
}

export function say(line: string, fields?: LogFields): void {
  if (json) logJson("info", "command", line, fields);
  else remarks.write(`${printableLines(line)}\n`);
}

function describe(error: unknown): string {
  // A fault of the system or the database has a code. Anything else is a bug of ours, and its stack helps.
  const isExpected = isSignalboxError(error) || errorCode(error) !== undefined;
  if (isExpected || !(error instanceof Error)) return messageOf(driverError(error)).replace(/\s*\n\s*/g, " ");
  return error.stack ?? error.message;
}

/** Ends the process once its output is written, whatever handle a library has left open. */
export function exitWith(error?: unknown): void {
  if (error !== undefined) {
    const message = withoutPasswords(describe(unwritableError(error) ?? error));
    if (json) logJson("error", "command", message);
    else process.stderr.write(`error: ${printableLines(message)}\n`);
    process.exitCode = 1;
  }
  process.stdout.write("", () => process.stderr.write("", () => process.exit()));
}
