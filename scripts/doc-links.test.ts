import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { fieldsSchema } from "../lib/features/config";

const pages = [
  "README.md",
  "CHANGELOG.md",
  "CONTRIBUTING.md",
  "examples/shop/README.md",
  ...readdirSync("docs", { recursive: true }).map((name) => `docs/${name}`),
].filter((path) => path.endsWith(".md"));
const read = (path: string) => readFileSync(path, "utf8");
const anchorsOf = (path: string) =>
  [...read(path).matchAll(/^#+ (.+)$/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );

test("every link of the manual leads to a file, and to a heading if it names one", () => {
  const broken = pages.flatMap((page) =>
    [...read(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)].flatMap(([link, file, anchor]) => {
      const target = file ? join(dirname(page), file) : page;
      return existsSync(target) && (!anchor || anchorsOf(target).includes(anchor)) ? [] : `${page} ${link}`;
    }),
  );
  expect(broken).toEqual([]);
});

test("the reference has every key of the config", () => {
  expect(
    Object.keys(fieldsSchema.shape).filter((key) => !read("docs/reference/config.md").includes(`\`${key}\``)),
  ).toEqual([]);
});
