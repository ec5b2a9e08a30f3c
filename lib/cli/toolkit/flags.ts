import { InvalidArgumentError, Option } from "commander";
import { durationText } from "../../model/duration";
import { messageOf, SignalboxError } from "../../model/errors";
import { LIMITS } from "../../model/limits";
import { faultOf, readDuration } from "../../model/text/typed-input";

export interface ConfigFlags {
  config?: string;
}
export interface DatabaseFlags {
  databaseUrl?: string;
}
export interface AddressFlags {
  host: string;
  port: number;
  basePath?: string;
}
export interface NodeFlags {
  node?: string;
}

function port(text: string): number {
  if (/^\d{1,5}$/.test(text) && Number(text) <= 65_535) return Number(text);
  throw new InvalidArgumentError("Expected a whole number from 0 to 65535.");
}

// An unset shell variable gives an empty value, which must not mean the default: for --host it would mean
// every interface, and for --database-url another database.
export function filled(text: string): string {
  if (text.trim()) return text;
  throw new InvalidArgumentError("It cannot be empty.");
}

/**
 * What is no number is passed on as text, for the schema to refuse with the allowed range. So is "1.000", which is a
 * thousand to half the world.
 */
export function numberOf(text: string): number | string {
  return /^-?\d+(\.\d+)?$/.test(text) && !/^-?[1-9]\d{0,2}\.000$/.test(text) ? Number(text) : text;
}

/** Takes what a form takes, and gives it as the API writes it. */
export function duration(text: string): string {
  const fault = faultOf(readDuration, text);
  if (fault) throw new InvalidArgumentError(`It ${fault.replace(/^".*?" /, "")}.`);
  return durationText(readDuration(text));
}

function name(text: string): string {
  if (text.length > LIMITS.nameLength)
    throw new InvalidArgumentError(`The limit is ${LIMITS.nameLength} characters.`);
  if (/\p{Control}/u.test(text)) throw new InvalidArgumentError("It cannot hold a control character.");
  return filled(text);
}

// Narrow, since it goes into pages, cookies and headers as it is. Next takes "/_next/" for the start of its own paths.
function basePath(text: string): string {
  const path = text.replace(/\/$/, "");
  if (/^(\/(?!\.+(\/|$)|_next(\/|$))[\w.~-]+)*$/.test(path) && path !== "/api") return path;
  throw new InvalidArgumentError(
    "Expected a path such as /ops/jobs, of letters, digits and . _ ~ -, other than /api and without _next.",
  );
}

export const configFlag = new Option(
  "--config <file>",
  "the config, which may be anywhere (default: signalbox.config.ts, .mts, .js or .mjs in the project folder)",
).argParser(filled);

export const databaseFlag = new Option(
  "--database-url <url>",
  "the database (default: DATABASE_URL, else a local one under .signalbox/)",
).argParser(filled);

export const portFlag = new Option("--port <port>", "the console's port; 0 takes any free one")
  .default(4400)
  .argParser(port);

export const hostFlag = new Option(
  "--host <address>",
  "the address that the console and the probes listen on",
)
  .default("127.0.0.1")
  .argParser(filled);

export const basePathFlag = new Option(
  "--base-path <path>",
  "serve the console under a prefix, such as /ops/jobs",
).argParser(basePath);

export const nodeFlag = new Option(
  "--node <name>",
  "the node's name in the console (default: the host's name)",
).argParser(name);

export const healthPortFlag = new Option(
  "--health-port <port>",
  "answer the node's probes, /live and /ready, on this port",
).argParser(port);

export const watchFlag = new Option("--watch", "reload the tasks and rules when their files change");

export function count(text: string): number {
  if (/^\d{1,4}$/.test(text)) return Number(text);
  throw new InvalidArgumentError("Expected a whole number from 0 to 9999.");
}

/** Accepted and ignored, so that one set of flags serves `start`, `worker` and `console`. */
export function unused(flag: Option): Option {
  return new Option(flag.flags).hideHelp();
}

/** An argument of JSON, by its name in the usage. */
export function parseJsonArgument(name: string, text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new SignalboxError("invalid", `${name}: expected JSON. ${messageOf(error)}`);
  }
}
