import type { Finding } from "@/lib/features/findings/model/api";
import { RECOUNT_MS } from "@/lib/features/findings/model/leftovers";
import type { Page } from "@/lib/model/api/common";
import type { UseQueryResult } from "@tanstack/react-query";
import { useEffect } from "react";
import { useLive } from "../api/use-live";
import { serverNow } from "../ui";

/** The most severe first. */
export function useOpenFindings(): UseQueryResult<Page<Finding>> {
  return useLive("/findings", { query: { limit: 100 }, everyMs: 500 });
}

/** More cards than this would bury the rest of the page. */
const MOST_LEFTOVERS = 3;

/**
 * The latest closed findings that have left work undone. Counting is costly, so they are read seldom, but at once when a
 * finding opens or closes, and by each component that mounts with it.
 */
export function useLeftovers(): UseQueryResult<Page<Finding>> {
  const query = useLive("/findings", {
    query: { leftovers: true, limit: MOST_LEFTOVERS },
    everyMs: RECOUNT_MS,
  });
  const { refetch } = query;
  const openIds = useOpenFindings()
    .data?.items.map(({ id }) => id)
    .sort()
    .join();
  useEffect(() => void refetch(), [openIds, refetch]);
  return query;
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
