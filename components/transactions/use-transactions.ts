import type { UseQueryResult } from "@tanstack/react-query";
import type { Transaction } from "@/lib/features/jobs/model/transactions";
import type { Page } from "@/lib/model/api/common";
import type { QueryAt } from "../api/client";
import { useLive } from "../api/use-live";

export function useTransactions(query: QueryAt<"/transactions">): UseQueryResult<Page<Transaction>> {
  return useLive("/transactions", { query });
}
