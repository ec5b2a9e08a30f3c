import type { Metadata } from "next";
import type { ReactNode } from "react";
import { QueuesView } from "@/components/queues/queues-view";

export const metadata: Metadata = { title: "Queues" };

export default function QueuesPage(): ReactNode {
  return <QueuesView />;
}
