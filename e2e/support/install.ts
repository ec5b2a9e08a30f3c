import { equal, match, ok } from "node:assert/strict";
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { createApiClient } from "../../lib/test-support/api-client";
import { TEST_TOKEN } from "../../lib/test-support/cli";
import { descendantsOf, spawnProcess, untilGone } from "../../lib/test-support/processes";
import { createProject, type Project } from "../../lib/test-support/project";
import { jobIn } from "./exercise";

type Env = Record<string, string | undefined>;

// As in a user's shell: nothing that `npm test` has set for this package.
const SHELL: Env = {
  ...Object.fromEntries(
    Object.keys(process.env).flatMap((name) =>
      /^(npm_(package|lifecycle|config_local)|VITEST|NODE_ENV)/.test(name) ? [[name, undefined]] : [],
    ),
  ),
  npm_config_update_notifier: "false",
  NEXT_TELEMETRY_DISABLED: "1",
  SIGNALBOX_TOKEN: TEST_TOKEN,
};

const wordsOf = (line: string | string[]): string[] => (typeof line === "string" ? line.split(" ") : line);

/** Runs a command line to its end, and returns its standard output. It throws unless that succeeds. */
export async function run(cwd: string, line: string | string[], env: Env = {}): Promise<string> {
  const [command, ...args] = wordsOf(line);
  const child = spawnProcess(command, args, { cwd, env: { ...SHELL, ...env } });
  equal((await child.exited).code, 0, `${line}\n${child.output()}`);
  return child.stdout();
}

// Linux shares a core among sessions first, and each process of a test has its own.
const YIELDING = ["sh", "-c", '{ echo 10 >/proc/self/autogroup; } 2>/dev/null; exec nice -n 10 "$@"', "sh"];

/** Like `run`, for an install or a build. It takes the time that the tests beside it leave idle. */
export function build(cwd: string, line: string | string[]): Promise<string> {
  return run(cwd, [...YIELDING, ...wordsOf(line)]);
}

/** An empty folder outside the checkout, with these installed: tarballs, git URLs or names. */
export async function installInto(...sources: string[]): Promise<Project> {
  const project = createProject({ "package.json": "{}" });
  await build(project.root, ["npm", "install", "--no-audit", "--no-fund", "--prefer-offline", ...sources]);
  return project;
}

/** The kibibytes of disk that a project's packages take. */
export async function installedKb(project: Project): Promise<number> {
  return parseInt(await run(project.root, "du -sk node_modules"));
}

function changedSince(folder: string, at: number): string[] {
  return readdirSync(folder, { recursive: true, encoding: "utf8" }).filter(
    (name) => statSync(join(folder, name)).mtimeMs > at,
  );
}

/** `npx signalbox start` has to complete a job, and serve a page with its assets, with no write to node_modules. */
export async function startAndUse(
  project: Project,
  env: Env,
  more?: (url: string, output: string) => Promise<void>,
) {
  const startedAt = Date.now();
  const app = spawnProcess("npx", ["signalbox", "start", "--port", "0"], {
    cwd: project.root,
    env: { ...SHELL, ...env },
  });
  try {
    const [, url] = await app.waitForOutput(/^Console: (\S+)\n/m);
    const api = createApiClient(url, TEST_TOKEN);
    const { id } = await api.post("/jobs", { task: "greet", payload: { name: "world" } });
    equal((await jobIn(api, id, "completed")).result.greeting, "Hello, world");

    const headers = { authorization: `Bearer ${TEST_TOKEN}` };
    const page = await (await fetch(`${url}/jobs/${id}`, { headers })).text();
    match(page, /<nav aria-label="Views"/);
    const assets = [...page.matchAll(/(?:src|href)="(\/[^"]+\.(?:js|css|svg))"/g)].map(([, path]) => path);
    for (const kind of [".js", ".css", ".svg"])
      ok(
        assets.some((path) => path.endsWith(kind)),
        `the page has a ${kind} file`,
      );
    for (const path of new Set(assets)) equal((await fetch(url + path, { headers })).status, 200, path);
    await more?.(url, app.output());
  } finally {
    const processes = descendantsOf(app.pid);
    app.interrupt();
    await Promise.all([app.exited, untilGone(processes)]);
  }
  equal(changedSince(project.path("node_modules"), startedAt).join(), "", "written into node_modules");
}
