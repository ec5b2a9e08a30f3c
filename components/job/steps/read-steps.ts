import type { Step } from "@/lib/features/steps/model/api";
import type { Page } from "@/lib/model/api/common";

export interface StepPage extends Page<Step> {
  cursor: string | undefined;
}

/** A full page of finished steps changes only when one of them is undone. */
function isSettled({ items, nextCursor }: StepPage): boolean {
  return nextCursor !== null && items.every(({ state }) => state === "completed" || state === "undone");
}

/** All of a job's steps. Of the pages that are `known`, only those that can have changed are read again. */
export async function readSteps(
  read: (cursor: string | undefined) => Promise<Page<Step>>,
  known: readonly StepPage[] = [],
): Promise<StepPage[]> {
  const pages: StepPage[] = [];
  let cursor: string | undefined;
  do {
    const kept = known.find((page) => page.cursor === cursor && isSettled(page));
    const page = kept ?? { ...(await read(cursor)), cursor };
    pages.push(page);
    cursor = page.nextCursor ?? undefined;
  } while (cursor);
  return pages;
}

/** A step that moved between two reads is listed once, and one on a settled page learns of its undo. */
export function stepsOf(pages: readonly StepPage[]): Step[] {
  const steps = [...new Map(pages.flatMap(({ items }) => items.map((step) => [step.name, step]))).values()];
  const undone = new Set(steps.flatMap(({ state, undoes }) => (state === "completed" && undoes) || []));
  return steps.map((step) => (undone.has(step.name) ? { ...step, state: "undone" } : step));
}
