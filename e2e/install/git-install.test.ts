// @module-tag slow
import { mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { beforeAll, expect, test } from "vitest";
import { packageRoot } from "../../db/package-root";
import { readLocalUrl } from "../../lib/local-db/find-url";
import { freePort } from "../../lib/runtime/ports";
import { createApiClient } from "../../lib/test-support/api-client";
import { TEST_TOKEN } from "../../lib/test-support/cli";
import { spawnProcess } from "../../lib/test-support/processes";
import { createProject, type Project } from "../../lib/test-support/project";
import { build, installedKb, installInto, run, startAndUse } from "../support/install";

const ours = (path: string) => join(packageRoot(), path);
const { devDependencies } = JSON.parse(readFileSync(ours("package.json"), "utf8"));

/** With Signalbox, from git. */
let project: Project;
/** With signalbox-client alone. */
let producer: Project;
/** With signalbox-client and Next.js. */
let web: Project;

async function installClients(): Promise<void> {
  const tarball = (await build(createProject().root, ["node", ours("scripts/pack-client.mjs")])).trim();
  const next = ["next", "react", "react-dom"].map((name) => `${name}@${devDependencies[name]}`);
  [producer, web] = await Promise.all([installInto(tarball), installInto(tarball, ...next)]);
}

// It installs the last commit, which npm then builds.
beforeAll(async () => {
  [project] = await Promise.all([installInto(`git+${pathToFileURL(packageRoot())}`), installClients()]);
  await run(project.root, "npx signalbox init");
  return () => [project, producer, web].forEach((each) => each.remove());
});

const databaseUrl = () => readLocalUrl(project.path(".signalbox/database"));

/** Builds and starts a Next.js application, whose route enqueues and reruns, and whose page lists jobs. */
async function useFromNext(app: Project, library: string): Promise<void> {
  app.write({
    "box.js": `import { createClient } from "${library}"; export const box = createClient();`,
    "app/greet/route.js": `import { box } from "../../box";
      export async function POST() {
        const id = await box.enqueue("greet", { name: "Next" });
        await box.result(id);
        const rerun = await box.operator({ actor: "${library} page" }).call("POST /jobs/:id/rerun", { params: { id } });
        return Response.json(await box.result(rerun.id));
      }`,
    "app/layout.js": `export default ({ children }) => <html><body>{children}</body></html>;`,
    "app/page.js": `import { box } from "../box";
      export const dynamic = "force-dynamic";
      export default async function Jobs() {
        const { items } = await box.operator({ actor: "ada", role: "viewer" }).call("GET /jobs", { query: { q: "Next" } });
        return items.map((job) => <p key={job.id}>{job.task + " " + job.state}</p>);
      }`,
    "next.config.mjs": `export default { typescript: { ignoreBuildErrors: true } }`,
  });
  expect(await build(app.root, "npx next build")).not.toMatch(/warning/i);
  await startAndUse(project, {}, async (url) => {
    const port = String(await freePort());
    const args = ["node_modules/next/dist/bin/next", "start", "-H", "127.0.0.1", "-p", port];
    const env = { NODE_ENV: "production", DATABASE_URL: databaseUrl(), NEXT_TELEMETRY_DISABLED: "1" };
    const next = spawnProcess(process.execPath, args, { cwd: app.root, env });
    await next.waitForOutput(/Ready/);
    const get = (path: string, method = "GET") =>
      fetch(`http://127.0.0.1:${port}${path}`, { method }).then((each) => each.text());
    const [reply, page] = [await get("/greet", "POST"), await get("/")];
    await next.stop();
    expect(reply, next.output()).toBe('{"greeting":"Hello, Next"}');
    expect(page, next.output()).toContain("<p>greet completed</p>");
    expect((await createApiClient(url, TEST_TOKEN).get("/audit")).items).toContainEqual(
      expect.objectContaining({ actor: `${library} page`, action: "job.rerun" }),
    );
  });
}

test("an install from a git URL runs a job and serves the console, and a Next.js route enqueues with it", async () => {
  await run(project.root, ["cp", "-aln", web.path("node_modules"), project.root]);
  await useFromNext(project, "signalbox");
});

test("a Next.js application with only the small client enqueues and operates, and a node runs its jobs", async () => {
  await useFromNext(web, "signalbox-client");
});

test("the small client installs with the driver alone, in under 10 MB", async () => {
  const installed = readdirSync(producer.path("node_modules")).filter((name) => !name.startsWith("."));
  expect(installed).toEqual(["postgres", "signalbox-client"]);
  expect((await installedKb(producer)) * 1024).toBeLessThan(10_000_000);
});

test("the small client loads from ESM and CommonJS, and loads the routes only to operate", async () => {
  const use = `const box = createClient();
    const hasRoutes = () => Object.keys(require.cache).some((path) => path.includes("open-routes"));
    box.enqueue("greet", { name: "Ada" }).then(async (id) => {
      const [{ greeting }, early] = [await box.result(id), hasRoutes()];
      const { state } = await box.operator({ actor: "ada" }).call("GET /jobs/:id", { params: { id } });
      console.log(greeting, state, early, hasRoutes());
      await box.close();
    });`;
  producer.write({
    "use.mjs": `import { createClient } from "signalbox-client"; const require = { cache: {} }; ${use}`,
    "use.cjs": `const { createClient } = require("signalbox-client"); ${use}`,
  });
  await startAndUse(project, {}, async () => {
    const node = (args: string) => run(producer.root, `node ${args}`, { DATABASE_URL: databaseUrl() });
    expect(await node("use.mjs")).toMatch(/^Hello, Ada completed/);
    expect(await node("--no-experimental-require-module use.cjs")).toBe("Hello, Ada completed false true\n");
  });
});

test("the small client's types resolve from both kinds of module, and take a config of the main package", async () => {
  const source = `import { createClient, type OperatorReply } from "signalbox-client";
    import type { config } from "./tasks/config.mjs" with { "resolution-mode": "import" };
    const box = createClient<typeof config>();
    void box.enqueue("greet", { name: "Ada" });
    // @ts-expect-error
    void box.enqueue("greet", { name: 1 });
    const ops = box.operator({ actor: "ada" });
    export const read = async (id: string): Promise<string> => (await ops.call("GET /jobs/:id", { params: { id } })).task;
    // @ts-expect-error
    export const state: OperatorReply<"GET /jobs/:id">["state"] = "done";
    // @ts-expect-error
    void box.getJob("1").then((job) => job?.stat);
    // @ts-expect-error
    void ops.call("GET /job");
    // @ts-expect-error
    void ops.call("PATCH /queues/:name", { params: { name: "mail" }, body: { pause: true } });`;
  producer.write({
    "typed.mts": source,
    "typed.cts": source,
    "tasks/config.mts": `import { defineConfig, defineTask } from "signalbox";
      export const config = defineConfig({ tasks: [defineTask({ name: "greet", run: (payload: { name: string }) => payload })] });`,
  });
  mkdirSync(producer.path("tasks/node_modules"));
  symlinkSync(project.path("node_modules/signalbox"), producer.path("tasks/node_modules/signalbox"));
  const flags = `--noEmit --strict --types node --typeRoots ${ours("node_modules/@types")} --module node16 --target es2022 typed.mts typed.cts`;
  expect(
    await build(producer.root, ["node", ours("node_modules/typescript/bin/tsc"), ...flags.split(" ")]),
  ).toBe("");
});

test("a handler uses a native module of the application's", async () => {
  await build(project.root, "npm install --no-audit --no-fund @node-rs/crc32");
  project.write({
    "signalbox.config.ts": `import { crc32 } from "@node-rs/crc32";
      export default { tasks: [{ name: "greet", run: ({ name }) => ({ greeting: crc32("123456789") === 0xcbf43926 && "Hello, " + name }) }] };`,
  });
  await startAndUse(project, {});
});
