import { execFileSync, spawn } from "node:child_process";
import { until } from "./until";

export interface Exit {
  code: number | null;
  signal: NodeJS.Signals | null;
}

export interface TestProcess {
  pid: number;
  stdout(): string;
  /** Standard output and error, as they arrived. */
  output(): string;
  exited: Promise<Exit>;
  /** Fails, with the output so far, if the process ends first. */
  waitForOutput(pattern: RegExp): Promise<RegExpExecArray>;
  /** To this process alone. */
  signal(name: NodeJS.Signals): void;
  /** SIGINT to its whole group, as a terminal sends on Ctrl-C. */
  interrupt(): void;
  /** SIGTERM, then a second signal if that takes long. Safe to call twice. */
  stop(): Promise<Exit>;
  /** `kill -9`, of this process alone. */
  kill(): Promise<Exit>;
}

export interface SpawnOptions {
  cwd?: string;
  /** On top of this process's environment. `undefined` removes a variable. */
  env?: Record<string, string | undefined>;
}

const HURRY_AFTER_MS = 10_000;
const running = new Map<TestProcess, string>();

export function send(pid: number, signal: NodeJS.Signals): void {
  try {
    process.kill(pid, signal);
  } catch {
    // It has ended already.
  }
}

function processTable(): { pid: number; parent: number }[] {
  const rows = execFileSync("ps", ["-A", "-o", "pid=,ppid=,stat="], { encoding: "utf8" }).trim().split("\n");
  return rows
    .map((row) => row.trim().split(/\s+/))
    .filter(([, , state]) => !state?.startsWith("Z"))
    .map(([pid, parent]) => ({ pid: Number(pid), parent: Number(parent) }));
}

/** A zombie counts as dead: in a container, nothing may ever collect it. */
export function isAlive(pid: number): boolean {
  return processTable().some((row) => row.pid === pid);
}

/** Children, their children and so on. Ask before a kill, since orphans get another parent. */
export function descendantsOf(pid: number): number[] {
  const table = processTable();
  const below = (parent: number): number[] =>
    table.filter((row) => row.parent === parent).flatMap((row) => [row.pid, ...below(row.pid)]);
  return below(pid);
}

export async function untilGone(pids: number[]): Promise<void> {
  await until(`the processes ${pids.join(", ")} have ended`, () =>
    processTable().every((row) => !pids.includes(row.pid)),
  );
}

/** Starts a program in a process group of its own. A test file that leaves it running fails. */
export function spawnProcess(command: string, args: string[], { cwd, env }: SpawnOptions = {}): TestProcess {
  const child = spawn(command, args, {
    cwd,
    env: { ...process.env, ...env },
    detached: true,
    stdio: ["ignore", "pipe", "pipe"],
  });
  const title = [command, ...args].join(" ");
  child.on("error", () => {});
  const { pid } = child;
  if (pid === undefined) throw new Error(`Cannot start ${title}`);

  let stdout = "";
  let output = "";
  let ended = false;
  const record = (text: string): void => {
    output += text;
    if (process.env.SIGNALBOX_TEST_VERBOSE) process.stderr.write(`[${pid}] ${text}`);
  };
  child.stdout.setEncoding("utf8").on("data", (text: string) => (stdout += text));
  child.stdout.on("data", record);
  child.stderr.setEncoding("utf8").on("data", record);

  const exited = new Promise<Exit>((resolve) => {
    child.on("exit", (code, signal) => {
      running.delete(handle);
      const finish = (): void => {
        ended = true;
        resolve({ code, signal });
      };
      // The pipes close once they are read to the end, unless an orphan holds them open.
      child.on("close", finish);
      setTimeout(finish, 500).unref();
    });
  });

  const handle: TestProcess = {
    pid,
    exited,
    stdout: () => stdout,
    output: () => output,
    async waitForOutput(pattern): Promise<RegExpExecArray> {
      await until("there is such output", () => ended || pattern.test(output), 80_000).catch(() => {});
      const match = pattern.exec(output);
      if (!match)
        throw new Error(`${title} ${ended ? "ended without" : "never printed"} ${pattern}:\n${output}`);
      return match;
    },
    signal: (name) => void child.kill(name),
    interrupt: () => send(-pid, "SIGINT"),
    async stop(): Promise<Exit> {
      child.kill("SIGTERM");
      child.kill("SIGCONT");
      const timers = [
        setTimeout(() => child.kill("SIGTERM"), HURRY_AFTER_MS),
        setTimeout(() => child.kill("SIGKILL"), 2 * HURRY_AFTER_MS),
      ];
      return exited.finally(() => timers.forEach(clearTimeout));
    },
    kill(): Promise<Exit> {
      child.kill("SIGKILL");
      return exited;
    },
  };
  running.set(handle, title);
  return handle;
}

/** Stops every process that this test file has started and not stopped, and returns their command lines. */
export async function stopProcesses(): Promise<string[]> {
  const left = [...running];
  await Promise.all(left.map(([handle]) => handle.stop()));
  return left.map(([, title]) => title);
}

// Being in groups of their own, they would not hear the Ctrl-C that ends a test run.
process.on("exit", () => {
  for (const { pid } of running.keys()) send(-pid, "SIGKILL");
});
