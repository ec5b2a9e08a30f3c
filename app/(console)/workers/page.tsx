export { WorkersView as default } from "@/components/workers/workers-view";

export const metadata = { title: "Workers" };
