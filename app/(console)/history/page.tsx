export { HistoryView as default } from "@/components/history/history-view";

export const metadata = { title: "History" };
