export { AuditView as default } from "@/components/audit/audit-view";

export const metadata = { title: "Audit" };
