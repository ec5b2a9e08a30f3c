import { LayoutDashboard, Zap, type LucideIcon } from "lucide-react";

export interface View {
  name: string;
  path: string;
  icon: LucideIcon;
  /** After `g`, this key goes there. */
  key: string;
}

/** The navigation, the palette and the shortcuts all come from this list. */
export const VIEWS: View[] = [
  { name: "Overview", path: "/", icon: LayoutDashboard, key: "o" },
  { name: "Rules", path: "/rules", icon: Zap, key: "r" },
];
