import type { UseQueryResult } from "@tanstack/react-query";
import type { Page } from "@/lib/model/api/common";
import type { AuditEntry } from "@/lib/server/audit/model";
import type { QueryAt } from "../api/client";
import { useLive } from "../api/use-live";

export function useAudit(filter: QueryAt<"/audit">, cursor?: string): UseQueryResult<Page<AuditEntry>> {
  return useLive("/audit", { query: { ...filter, limit: 50, cursor } });
}
