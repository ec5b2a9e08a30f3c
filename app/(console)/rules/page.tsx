export { RulesView as default } from "@/components/rules/rules-view";

export const metadata = { title: "Rules" };
