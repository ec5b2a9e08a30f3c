// The short-lived process of `loadConfig`: bundles the config, imports it, replies with its data and ends.
import { writeSync } from "node:fs";
import { Worker } from "node:worker_threads";
import { formatDuration } from "../model/duration";
import { messageOf } from "../model/errors";
import { bundleConfig, findTopLevelAwaits } from "./bundle";
import type { ConfigParser } from "./config-parser";
import { importBundle } from "./import-bundle";
import type { LoadReply } from "./load";

const [file = "", timeoutText] = process.argv.slice(2);
const timeoutMs = Number(timeoutText);

function reply(message: LoadReply): void {
  const bytes = Buffer.from(`${JSON.stringify(message)}\n`);
  for (let sent = 0; sent < bytes.length;) sent += writeSync(3, bytes, sent);
  // Not `process.exit`, which would run the user's exit hooks.
  process.kill(-process.pid, "SIGKILL");
}

function refuse(problem: string): void {
  // One line, and no frames that a library has put in its message.
  const lines = problem.split("\n").filter((line) => line.trim() && !/^\s+at /.test(line));
  const text = lines.map((line) => line.trim()).join(" ");
  reply({ error: `Cannot load the config: ${text.slice(0, 4000)}` });
}

/** `file:line:column` of the innermost frame in the user's own files. */
function userFrame(error: unknown, sources: string[]): string | undefined {
  for (const line of (error instanceof Error ? (error.stack ?? "") : "").split("\n")) {
    const source = sources.find((path) => line.includes(`${path}:`));
    const position = /(:\d+:\d+)\)?$/.exec(line)?.[1];
    if (source && position) return source + position;
  }
  return undefined;
}

async function refuseWait(problem: string): Promise<void> {
  const awaits = await findTopLevelAwaits(file);
  const hint = "Move slow work into the config's setup function.";
  refuse(`${awaits.join(" or ") || file}: ${problem}. ${hint}`);
}

function watchImport(sources: string[]): void {
  const onDeadline = (): void => {
    const problem = `still loading after ${formatDuration(timeoutMs)}`;
    const frame = userFrame(new Error(), sources);
    if (frame) refuse(`${frame}: ${problem}`);
    else void refuseWait(problem);
  };
  Object.assign(globalThis, { signalboxOnDeadline: onDeadline });
  const workerData = { timeoutMs, parent: process.ppid };
  new Worker(new URL("./load-config-watchdog.js", import.meta.url), { workerData }).unref();
  process.once("beforeExit", () => void refuseWait("an await at the top level can never finish"));
}

async function load({ parseConfig, configData }: ConfigParser): Promise<void> {
  const { sources, ...bundle } = await bundleConfig(file);
  const onError = (error: unknown): void =>
    refuse(`${userFrame(error, sources) ?? file}: ${messageOf(error)}`);
  process.on("uncaughtException", onError);
  process.setSourceMapsEnabled(true);
  Error.stackTraceLimit = 100;
  watchImport(sources);
  try {
    const data = configData(parseConfig(await importBundle(bundle.bundlePath)));
    reply({ loaded: { data, ...bundle } });
  } catch (error) {
    onError(error);
  }
}

export function replyWithConfig(parser: ConfigParser): void {
  load(parser).catch((error: unknown) => refuse(messageOf(error)));
}
