import type { UseQueryResult } from "@tanstack/react-query";
import type { Page } from "@/lib/model/api/common";
import type { Transaction } from "@/lib/model/api/transactions";
import { useLive, type LiveOptions } from "../api/use-live";

export function useTransactions(query: LiveOptions["query"]): UseQueryResult<Page<Transaction>> {
  return useLive("/transactions", { query });
}
