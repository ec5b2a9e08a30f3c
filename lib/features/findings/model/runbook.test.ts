import { expect, test } from "vitest";
import { FINDING_KINDS } from "./api";
import { RUNBOOK } from "./runbook";

const INTRODUCTION = `# Runbook

What each kind of [finding](../findings.md) means, and what to do. The console shows the same text at \`/runbook\`.
`;

test("docs/reference/runbook.md says what the console says", async () => {
  const entries = FINDING_KINDS.map((kind) => {
    const entry = RUNBOOK[kind];
    const steps = entry.steps.map((step, index) => `${index + 1}. ${step}\n`).join("");
    return `## ${kind}\n\n${entry.meaning}\n\n${steps}`;
  });
  await expect([INTRODUCTION, ...entries].join("\n")).toMatchFileSnapshot(
    "../../../../docs/reference/runbook.md",
  );
});
