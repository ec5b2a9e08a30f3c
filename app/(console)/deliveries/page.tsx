import type { ReactNode } from "react";
import { DeliveriesView } from "@/components/deliveries/deliveries-view";

export const metadata = { title: "Deliveries" };

export default function DeliveriesPage(): ReactNode {
  return <DeliveriesView />;
}
