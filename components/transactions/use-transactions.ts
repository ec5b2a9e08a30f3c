import type { UseQueryResult } from "@tanstack/react-query";
import type { Transaction } from "@/lib/features/jobs/model/transactions";
import type { Page } from "@/lib/model/api/common";
import { useLive, type LiveOptions } from "../api/use-live";

export function useTransactions(query: LiveOptions["query"]): UseQueryResult<Page<Transaction>> {
  return useLive("/transactions", { query });
}
