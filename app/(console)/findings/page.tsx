import type { Metadata } from "next";
import type { ReactNode } from "react";
import { FindingsView } from "@/components/findings/findings-view";

export const metadata: Metadata = { title: "Findings" };

export default function FindingsPage(): ReactNode {
  return <FindingsView />;
}
