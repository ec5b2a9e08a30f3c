import type { ReactNode } from "react";
import { SubscriptionsView } from "@/components/subscriptions/subscriptions-view";

export const metadata = { title: "Subscriptions" };

export default function SubscriptionsPage(): ReactNode {
  return <SubscriptionsView />;
}
