import type { ReactNode } from "react";
import { RulesView } from "@/components/rules/rules-view";

export const metadata = { title: "Rules" };

export default function RulesPage(): ReactNode {
  return <RulesView />;
}
