import type { Metadata } from "next";
import type { ReactNode } from "react";
import { LookBackView } from "@/components/look-back/look-back-view";

export const metadata: Metadata = { title: "Look-back" };

export default function LookBackPage(): ReactNode {
  return <LookBackView />;
}
