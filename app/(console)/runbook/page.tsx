export { RunbookView as default } from "@/components/findings/runbook-view";

export const metadata = { title: "Runbook" };
