import type { Metadata } from "next";
import type { ReactNode } from "react";
import { WorkersView } from "@/components/workers/workers-view";

export const metadata: Metadata = { title: "Workers" };

export default function WorkersPage(): ReactNode {
  return <WorkersView />;
}
