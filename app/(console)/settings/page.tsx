export { SettingsView as default } from "@/components/settings/settings-view";

export const metadata = { title: "Settings" };
