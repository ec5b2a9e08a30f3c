// `npx vitest run reference -u` writes the pages.
import { beforeAll, describe, expect, test } from "vitest";
import { loadReference } from "./load";
import type { Reference } from "./pages";

const NOTICE = "<!-- Generated from the declarations by `npx vitest run reference -u`. Do not edit. -->";

let reference: Reference;
beforeAll(async () => {
  reference = await loadReference();
});

describe.each(["config", "routes", "commands"] as const)("docs/reference/%s.md", (name) => {
  test("has a description of everything", () => {
    expect(reference[name].undescribed, "Write a doc comment above each field").toEqual([]);
  });

  test("says what the declarations say", async () => {
    await expect(`${NOTICE}\n\n${reference[name].text}\n`).toMatchFileSnapshot(
      `../../docs/reference/${name}.md`,
    );
  });
});
