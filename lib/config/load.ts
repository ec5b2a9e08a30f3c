import { spawn } from "node:child_process";
import { realpathSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { packageRoot } from "../../db/package-root";
import type { ConfigData } from "../model/config/config";
import { formatDuration } from "../model/duration";
import { SignalboxError } from "../model/errors";

export interface LoadedConfig {
  data: ConfigData;
  /** Named after its content, so it never changes. Its source map is at `<bundlePath>.map`. */
  bundlePath: string;
  /** The config's folder. */
  root: string;
  /** The same for the same source files, on any host and in any folder. */
  codeVersion: string;
  /** The user's files that are in the bundle, data included. */
  inputs: string[];
}

/** The one line of JSON that the loading process writes to its file descriptor 3. */
export type LoadReply = { loaded: LoadedConfig } | { error: string };

export interface LoadOptions {
  /** How long the user's code may take to import. */
  timeoutMs?: number;
  signal?: AbortSignal;
  /** What the user's code sees while it loads: this process's environment by default. */
  env?: NodeJS.ProcessEnv;
}

// The loading process explains its own timeout, unless a native call blocks it. This is how long it gets to.
const TIME_TO_EXPLAIN_MS = 15_000;

function existingFile(path: string): string {
  let stats;
  try {
    stats = statSync(path);
  } catch {
    throw new SignalboxError(
      "invalid",
      `There is no config at ${path}. Name one with --config, or write one with "signalbox init".`,
    );
  }
  if (!stats.isFile()) throw new SignalboxError("invalid", `The config ${path} is not a file.`);
  return realpathSync(path);
}

function endGroup(pid: number | undefined): void {
  try {
    if (pid !== undefined) process.kill(-pid, "SIGKILL");
  } catch {
    // It has ended already.
  }
}

/** Bundles the user's config and reads its data, in a short-lived process, so that no user code runs here. */
export async function loadConfig(path: string, options: LoadOptions = {}): Promise<LoadedConfig> {
  const { timeoutMs = 30_000, signal, env } = options;
  signal?.throwIfAborted();
  const file = existingFile(resolve(path));
  const entry = join(packageRoot(), "dist", "load-config.js");
  // A group of its own, so that esbuild and whatever the user's code started end with it.
  const child = spawn(process.execPath, [entry, file, String(timeoutMs)], {
    detached: true,
    env,
    stdio: ["ignore", "ignore", "pipe", "pipe"],
  });

  let output = "";
  let errors = "";
  let timedOut = false;
  const end = (): void => endGroup(child.pid);
  const replies = child.stdio[3] as NodeJS.ReadableStream;
  replies.setEncoding("utf8").on("data", (text: string) => (output += text));
  child.stderr?.setEncoding("utf8").on("data", (text: string) => (errors = (errors + text).slice(-4000)));
  const timer = setTimeout(() => {
    timedOut = true;
    end();
  }, timeoutMs + TIME_TO_EXPLAIN_MS);
  signal?.addEventListener("abort", end);

  const exited = new Promise<string>((done, fail) => {
    child.on("error", fail).on("exit", (code, name) => {
      end();
      done(name ?? `code ${code}`);
    });
  });
  const [exit] = await Promise.all([exited, new Promise((done) => replies.on("close", done))]).finally(() => {
    clearTimeout(timer);
    signal?.removeEventListener("abort", end);
    child.stderr?.destroy();
  });
  signal?.throwIfAborted();

  if (output.endsWith("\n")) {
    const reply = JSON.parse(output) as LoadReply;
    if ("loaded" in reply) return reply.loaded;
    throw new SignalboxError("invalid", reply.error);
  }
  const lastWords = errors.split("\n").findLast((line) => /^\S*error\b/i.test(line));
  const cause = timedOut
    ? `it was still loading after ${formatDuration(timeoutMs)}, blocked in a call that does not return`
    : `it ended the process while loading (${exit})${lastWords ? `: ${lastWords}` : ""}`;
  throw new SignalboxError("invalid", `Cannot load the config: ${file}: ${cause}`);
}
