import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { loadConfig } from "../../../config/load";
import { createProject } from "../../../test-support/project";
import { StackMapper } from "./stack-mapper";

test("a config that is installed in a package is the user's code, and its own packages are not", async () => {
  const project = createProject({
    "node_modules/desk/signalbox.config.ts": `import { help } from "helper";
      export default { tasks: [{ name: "a", run() {
        return help("own line");
      } }] };`,
    "node_modules/helper/package.json": `{ "main": "index.ts" }`,
    "node_modules/helper/index.ts": `export function help(text: string) {
      return text + "package line";
    }`,
  });
  const loaded = await loadConfig(project.path("node_modules/desk/signalbox.config.ts"));
  const bundle = readFileSync(loaded.bundlePath, "utf8").split("\n");
  const frames = ["package line", "own line"].map((text) => {
    const index = bundle.findIndex((line) => line.includes(text));
    const file = pathToFileURL(loaded.bundlePath).href;
    return { function: "f", file, line: index + 1, column: bundle[index].indexOf(text) };
  });

  expect(new StackMapper(loaded).toStack({ mode: "spinning", frames }, "")).toMatchObject({
    frames: [{ user: false }, { user: true }],
    source: { file: "signalbox.config.ts", line: 3 },
  });
});
