export { OverviewView as default } from "@/components/overview/overview-view";

export const metadata = { title: "Overview" };
