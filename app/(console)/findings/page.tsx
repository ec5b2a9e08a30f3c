export { FindingsView as default } from "@/components/findings/findings-view";

export const metadata = { title: "Findings" };
