export { ReportsView as default } from "@/components/reports/reports-view";

export const metadata = { title: "Reports" };
