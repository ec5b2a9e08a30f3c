import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, rmSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test } from "vitest";
import { packageRoot } from "../db/package-root";
import { descendantsOf, spawnProcess, stopProcesses, untilGone } from "../lib/test-support/processes";
import { createProject } from "../lib/test-support/project";

const ours = (path) => join(packageRoot(), path);
const manifest = JSON.parse(readFileSync(ours("package.json"), "utf8"));

afterEach(stopProcesses);

test("the bin runs by itself", () => {
  expect(execFileSync(ours(manifest.bin.signalbox), ["--version"], { encoding: "utf8" })).toBe(
    `${manifest.version}\n`,
  );
});

// The console is built with the first three. Each job's session rests on the insides of the last.
test.each(["next", "react", "react-dom", "postgres"])("an install gets the very %s that we test", (name) => {
  const tested = JSON.parse(readFileSync(ours(`node_modules/${name}/package.json`), "utf8"));
  expect(manifest.dependencies[name]).toBe(tested.version);
});

test("packages are installed when they are missing, and only then", () => {
  const project = createProject({
    "package.json": JSON.stringify({ name: "clone", devDependencies: { tool: "file:tool" } }),
    "tool/package.json": JSON.stringify({ name: "tool", version: "1.0.0" }),
    "scripts/install.mjs": readFileSync(ours("scripts/install.mjs"), "utf8"),
  });
  const options = {
    cwd: project.root,
    env: { ...process.env, npm_config_offline: "true", NODE_ENV: "production" },
  };
  execFileSync("npm", ["install", "--package-lock-only", "--no-audit"], options);
  rmSync(project.path("node_modules"), { recursive: true, force: true });
  const install = () => execFileSync(process.execPath, ["scripts/install.mjs"], options).toString();

  expect(install()).toContain("Installing");
  expect(existsSync(project.path("node_modules/tool/package.json"))).toBe(true);
  expect(install()).toBe("");
});

test(
  "building the engine again rewrites nothing that a running test could be reading",
  { tags: "slow" },
  () => {
    const before = statSync(ours("dist/cli.js"));
    execFileSync(process.execPath, [ours("scripts/build-engine.mjs")]);
    expect(statSync(ours("dist/cli.js"))).toMatchObject({ ino: before.ino, mtimeMs: before.mtimeMs });
  },
);

test(
  "npm start runs the demo whatever DATABASE_URL says, and Ctrl-C through npm leaves nothing",
  { tags: "slow" },
  async () => {
    // Our script in another folder, so that the clone's own demo database is left alone.
    const project = createProject({
      "package.json": JSON.stringify({ scripts: { start: manifest.scripts.start } }),
    });
    symlinkSync(ours("dist"), project.path("dist"));
    const npm = spawnProcess("npm", ["start", "--", "--port", "0"], {
      cwd: project.root,
      env: { DATABASE_URL: "postgres://127.0.0.1:1/not-this-one", npm_config_update_notifier: "false" },
    });
    const [, link] = await npm.waitForOutput(/^Sign in: (http\S+)\n/m);
    expect((await fetch(link, { redirect: "manual" })).headers.has("set-cookie")).toBe(true);

    const processes = descendantsOf(npm.pid);
    npm.interrupt();
    expect(await npm.exited, npm.output()).toMatchObject({ code: 0 });
    await untilGone(processes);
    expect(npm.output()).not.toContain("Stopped at once");
  },
);
