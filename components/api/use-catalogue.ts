import type { UseQueryResult } from "@tanstack/react-query";
import type { TaskView } from "@/lib/features/queues/model/tasks";
import type { Page } from "@/lib/model/api/common";
import { useLive } from "./use-live";

export function useTasks(): UseQueryResult<Page<TaskView>> {
  return useLive("/tasks", { query: { limit: 1000 }, everyMs: 1000 });
}

/** The names in a list, as a filter's options. */
export function useNames(path: "/tasks" | "/queues" | "/nodes" | "/rules"): string[] {
  const { data } = useLive(path, { query: { limit: 1000 }, everyMs: 30_000 });
  return [...new Set(data?.items.map((item) => item.name))];
}
