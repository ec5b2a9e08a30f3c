import { join } from "node:path";
import { packageRoot } from "../../db/package-root";
import { createApiClient, type ApiClient } from "./api-client";
import { spawnProcess, type SpawnOptions, type TestProcess } from "./processes";
import type { Project } from "./project";

/** The admin token of every console that a test starts, unless `env` sets SIGNALBOX_TOKEN otherwise. */
export const TEST_TOKEN = "test-token-0123456789abcdef0123456789abcdef";

export interface CliOptions extends SpawnOptions {
  /** Without it, the command uses the local database of its working directory. */
  databaseUrl?: string;
  /** The working directory, where the command finds `signalbox.config.ts`. */
  project?: Project;
  /** The node's name. */
  name?: string;
  args?: string[];
}

export interface NodeProcess extends TestProcess {
  name: string;
}

export interface ConsoleProcess extends TestProcess {
  /** With no slash at the end. */
  url: string;
  token: string;
  api: ApiClient;
}

/** Starts the built `signalbox` command, and waits for nothing. */
export function spawnCli(command: string[], options: CliOptions = {}): TestProcess {
  const { databaseUrl, project, name, args = [], cwd, env } = options;
  const cli = join(packageRoot(), "dist", "cli.js");
  return spawnProcess(process.execPath, [cli, ...command, ...(name ? ["--node", name] : []), ...args], {
    cwd: cwd ?? project?.root ?? process.env.SIGNALBOX_TEST_TMP,
    // Reading a machine's extra certificates would double the time that Node takes to start, in each worker too.
    env: { DATABASE_URL: databaseUrl, SIGNALBOX_TOKEN: TEST_TOKEN, NODE_EXTRA_CA_CERTS: undefined, ...env },
  });
}

/** Runs a command to its end. */
export async function runCli(
  command: string[],
  options: CliOptions = {},
): Promise<{ code: number | null; stdout: string; output: string }> {
  const child = spawnCli(command, options);
  const { code } = await child.exited;
  return { code, stdout: child.stdout(), output: child.output() };
}

async function asNode(child: TestProcess): Promise<NodeProcess> {
  const [, name = ""] = await child.waitForOutput(/^Node (.+) is running/m);
  return { ...child, name };
}

async function asConsole(child: TestProcess, { env }: CliOptions): Promise<ConsoleProcess> {
  const [, url = ""] = await child.waitForOutput(/^Console: +(http\S+?)\/?\n/m);
  const token = env?.SIGNALBOX_TOKEN ?? TEST_TOKEN;
  return { ...child, url, token, api: createApiClient(url, token) };
}

/** `signalbox worker`, once its node is running. */
export function spawnWorker(options: CliOptions): Promise<NodeProcess> {
  return asNode(spawnCli(["worker"], options));
}

/** `signalbox console` on a free port, once it answers. */
export function spawnConsole(options: CliOptions): Promise<ConsoleProcess> {
  return asConsole(spawnCli(["console", "--port", "0"], options), options);
}

/** `signalbox start` (or `demo`) on a free port, once it is healthy. */
export async function spawnStart(
  options: CliOptions,
  command: "start" | "demo" = "start",
): Promise<NodeProcess & ConsoleProcess> {
  const child = spawnCli([command, "--port", "0"], options);
  return { ...(await asNode(child)), ...(await asConsole(child, options)) };
}
