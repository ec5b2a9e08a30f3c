import type { Metadata } from "next";
import type { ReactNode } from "react";
import { RunbookView } from "@/components/findings/runbook-view";

export const metadata: Metadata = { title: "Runbook" };

export default function RunbookPage(): ReactNode {
  return <RunbookView />;
}
