import type { UseQueryResult } from "@tanstack/react-query";
import type { AuditEntry } from "@/lib/model/api/audit";
import type { Page } from "@/lib/model/api/common";
import { useLive, type LiveOptions } from "../api/use-live";

export function useAudit(filter: LiveOptions["query"], cursor?: string): UseQueryResult<Page<AuditEntry>> {
  return useLive("/audit", { query: { ...filter, limit: 50, cursor } });
}
