export { DeliveriesView as default } from "@/components/deliveries/deliveries-view";

export const metadata = { title: "Deliveries" };
