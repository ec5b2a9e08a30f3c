import type { Metadata } from "next";
import type { ReactNode } from "react";
import { RangeJobsView } from "@/components/look-back/range-jobs-view";

export const metadata: Metadata = { title: "Jobs of a range" };

export default function RangeJobsPage(): ReactNode {
  return <RangeJobsView />;
}
