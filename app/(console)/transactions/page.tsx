import type { Metadata } from "next";
import type { ReactNode } from "react";
import { TransactionsView } from "@/components/transactions/transactions-view";

export const metadata: Metadata = { title: "Transactions" };

export default function TransactionsPage(): ReactNode {
  return <TransactionsView />;
}
