export { QueuesView as default } from "@/components/queues/queues-view";

export const metadata = { title: "Queues" };
