// A console takes two seconds of a core to start and render its first page, nearly all of it to load code. So the
// consoles of one Playwright worker share a process. A test of the process itself uses `spawnConsole`.
import { fork, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import { fileURLToPath } from "node:url";
import { createApiClient, type ApiClient } from "../../lib/test-support/api-client";
import { TEST_TOKEN } from "../../lib/test-support/cli";
import type { HostOrder } from "./console-host";

export interface HostedConsole {
  url: string;
  token: string;
  api: ApiClient;
  /** What the shared process has printed since this console started. */
  output(): string;
  stop(): Promise<void>;
}

let host: { child: ChildProcess; ended: Promise<never> } | undefined;
let output = "";

function startHost(): NonNullable<typeof host> {
  const child = fork(fileURLToPath(new URL("console-host.ts", import.meta.url)), {
    execArgv: ["--import", "tsx"],
    silent: true,
  });
  for (const stream of [child.stdout, child.stderr]) stream?.on("data", (text) => (output += text));
  const ended = once(child, "close").then(() => {
    throw new Error(`The consoles' process has ended:\n${output}`);
  });
  ended.catch(() => {});
  return { child, ended };
}

async function ask(order: HostOrder): Promise<string> {
  const { child, ended } = (host ??= startHost());
  if (child.connected) child.send(order);
  const [url] = await Promise.race([once(child, "message"), ended]);
  return url;
}

export async function startHostedConsole(databaseUrl: string): Promise<HostedConsole> {
  const from = output.length;
  const url = await ask({ start: databaseUrl });
  return {
    url,
    token: TEST_TOKEN,
    api: createApiClient(url, TEST_TOKEN),
    output: () => output.slice(from),
    stop: async () => void (await ask({ stop: url })),
  };
}
