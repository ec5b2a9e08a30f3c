import type { Metadata } from "next";
import type { ReactNode } from "react";
import { SettingsView } from "@/components/settings/settings-view";

export const metadata: Metadata = { title: "Settings" };

export default function SettingsPage(): ReactNode {
  return <SettingsView />;
}
