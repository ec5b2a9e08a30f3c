import { mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { afterEach, beforeEach, expect, test } from "vitest";
import { createProject } from "../../test-support/project";
import { writeFileUnder } from "./write-file";

let folder, root;
beforeEach(() => {
  folder = createProject({ "outside/keep.txt": "kept" });
  root = folder.path("root");
  mkdirSync(root);
});
afterEach(() => folder.remove());

test("a reader sees a whole file, the old or the new", async () => {
  const versions = ["a", "b"].map((letter) => Buffer.alloc(2 ** 21, letter));
  await writeFileUnder(root, "deep/er/report.bin", versions[0]);
  let writing = true;
  const writes = (async () => {
    for (let turn = 1; turn <= 5; turn++)
      await writeFileUnder(root, "deep/er/report.bin", versions[turn % 2]);
  })().finally(() => (writing = false));
  while (writing) {
    const seen = await readFile(`${root}/deep/er/report.bin`);
    expect(versions.some((version) => version.equals(seen))).toBe(true);
  }
  await writes;
  expect(readdirSync(`${root}/deep/er`)).toEqual(["report.bin"]);
});

test("nothing is written outside the root, by a path or through a link", async () => {
  symlinkSync(folder.path("outside"), `${root}/folder-link`);
  symlinkSync(folder.path("outside/keep.txt"), `${root}/file-link`);
  for (const path of [
    "../outside/new.txt",
    folder.path("outside/new.txt"),
    "folder-link/keep.txt",
    "folder-link/new/x",
    ".",
  ]) {
    await expect(writeFileUnder(root, path, Buffer.from("x"))).rejects.toMatchObject({
      code: "outside-root",
    });
  }
  await writeFileUnder(root, "file-link", Buffer.from("x"));
  expect(readdirSync(folder.path("outside"))).toEqual(["keep.txt"]);
  expect(readFileSync(folder.path("outside/keep.txt"), "utf8")).toBe("kept");
});

test("a write that fails leaves no draft behind", async () => {
  mkdirSync(`${root}/taken`);
  await expect(writeFileUnder(root, "taken", Buffer.from("x"))).rejects.toMatchObject({
    code: "file-eisdir",
  });
  expect(readdirSync(root)).toEqual(["taken"]);
});
