import { execFileSync, spawnSync } from "node:child_process";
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

const versionIn = (folder) => JSON.parse(readFileSync(ours(`${folder}/package.json`), "utf8")).version;

// Each job's session rests on its insides.
test("an install gets the very postgres that we test", () => {
  expect(manifest.dependencies.postgres).toBe(versionIn("node_modules/postgres"));
});

// An install from git builds the console with these, and ships what it needs of them.
test.each(["next", "react", "react-dom"])("an install gets the very %s that we test", (name) => {
  expect(manifest.devDependencies[name]).toBe(versionIn(`node_modules/${name}`));
});

test("a stage prints one line, and its own output only if it fails", () => {
  const stage = (code) => {
    const script = `import { runStage } from "./scripts/stage.mjs";
      console.log(runStage("Building", "sh", ["-c", "echo table; echo warning >&2; exit ${code}"]));`;
    return spawnSync(process.execPath, ["--input-type=module", "-e", script], {
      cwd: ours("."),
      encoding: "utf8",
    });
  };
  expect(stage(0)).toMatchObject({ stdout: "Building\ntrue\n", stderr: "" });
  expect(stage(3)).toMatchObject({
    stdout: "Building\nfalse\n",
    stderr: "table\nwarning\n\nThat stage failed: it exited with 3.\n",
  });
});

test("packages are installed when they are missing, and only then", () => {
  const project = createProject({
    "package.json": JSON.stringify({ name: "clone", devDependencies: { tool: "file:tool" } }),
    "tool/package.json": JSON.stringify({ name: "tool", version: "1.0.0" }),
    "scripts/install.mjs": readFileSync(ours("scripts/install.mjs"), "utf8"),
    "scripts/stage.mjs": readFileSync(ours("scripts/stage.mjs"), "utf8"),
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
