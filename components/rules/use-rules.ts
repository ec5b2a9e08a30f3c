import type { UseQueryResult } from "@tanstack/react-query";
import type { RuleImpact, RuleView } from "@/lib/features/rules/model/api";
import { MAX_PAGE_SIZE, type Page } from "@/lib/model/api/common";
import { api } from "../api/client";
import { useLive } from "../api/use-live";
import { usePreview } from "../plans/use-preview";

export function useRules(cursor?: string): UseQueryResult<Page<RuleView>> {
  return useLive("/rules", { query: { limit: MAX_PAGE_SIZE, cursor } });
}

export function useRuleImpact(name: string): UseQueryResult<RuleImpact> {
  return usePreview(["rule", name], () => api.get("/rules/:name/impact", { params: { name } }));
}
