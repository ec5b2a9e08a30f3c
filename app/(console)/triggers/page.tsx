export { TriggersView as default } from "@/components/triggers/triggers-view";

export const metadata = { title: "Triggers" };
