import type { UseQueryResult } from "@tanstack/react-query";
import type { Page } from "@/lib/model/api/common";
import type { QueueView } from "@/lib/model/api/queues";
import { useLive } from "../api/use-live";

export function useQueues(): UseQueryResult<Page<QueueView>> {
  return useLive("/queues", { query: { limit: 1000 } });
}
