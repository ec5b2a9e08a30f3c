import type { Metadata } from "next";
import type { ReactNode } from "react";
import { HistoryView } from "@/components/history/history-view";

export const metadata: Metadata = { title: "History" };

export default function HistoryPage(): ReactNode {
  return <HistoryView />;
}
