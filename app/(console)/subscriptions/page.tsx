export { SubscriptionsView as default } from "@/components/subscriptions/subscriptions-view";

export const metadata = { title: "Subscriptions" };
