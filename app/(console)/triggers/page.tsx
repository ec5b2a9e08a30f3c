import type { Metadata } from "next";
import type { ReactNode } from "react";
import { TriggersView } from "@/components/triggers/triggers-view";

export const metadata: Metadata = { title: "Triggers" };

export default function TriggersPage(): ReactNode {
  return <TriggersView />;
}
