import type { UseQueryResult } from "@tanstack/react-query";
import type { QueueView } from "@/lib/features/queues/model/queues";
import type { Page } from "@/lib/model/api/common";
import { useLive } from "../api/use-live";

export function useQueues(): UseQueryResult<Page<QueueView>> {
  return useLive("/queues", { query: { limit: 1000 } });
}
