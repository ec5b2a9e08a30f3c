import type { Finding } from "@/lib/features/findings/model/api";
import type { Page } from "@/lib/model/api/common";
import type { UseQueryResult } from "@tanstack/react-query";
import { useLive } from "../api/use-live";
import { serverNow } from "../ui";

/** The most severe first. */
export function useOpenFindings(): UseQueryResult<Page<Finding>> {
  return useLive("/findings", { query: { limit: 100 }, everyMs: 500 });
}

/** More cards than this would bury the rest of the page. */
const MOST_LEFTOVERS = 3;

/** The latest closed findings that have left work undone. Each component that mounts with it reads them afresh. */
export function useLeftovers(): UseQueryResult<Page<Finding>> {
  return useLive("/findings", { query: { leftovers: true, limit: MOST_LEFTOVERS } });
}

export function isMuted({ state, mutedUntil }: Finding): boolean {
  return state === "open" && mutedUntil !== null && Date.parse(mutedUntil) > serverNow();
}

/** The open findings that nobody has muted: those that the navigation and the tab's title count. */
export function useUnmutedFindings(): Finding[] {
  return useOpenFindings().data?.items.filter((finding) => !isMuted(finding)) ?? [];
}

export function isAboutJob({ subject }: Finding, job: { task: string; rule: string | null }): boolean {
  return subject.type === "rule"
    ? subject.name === job.rule
    : subject.type === "task" && subject.name === job.task;
}
