import {
  Activity,
  CalendarClock,
  Cpu,
  History,
  Hourglass,
  Layers,
  LayoutDashboard,
  Radio,
  Rewind,
  ScrollText,
  Send,
  Settings,
  Siren,
  Table2,
  Zap,
  type LucideIcon,
} from "lucide-react";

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
  { name: "Findings", path: "/findings", icon: Siren, key: "f" },
  { name: "Workers", path: "/workers", icon: Cpu, key: "w" },
  { name: "Transactions", path: "/transactions", icon: Activity, key: "x" },
  { name: "Queues", path: "/queues", icon: Layers, key: "q" },
  { name: "Triggers", path: "/triggers", icon: Hourglass, key: "t" },
  { name: "History", path: "/history", icon: History, key: "h" },
  { name: "Look-back", path: "/look-back", icon: Rewind, key: "l" },
  { name: "Rules", path: "/rules", icon: Zap, key: "r" },
  { name: "Reports", path: "/reports", icon: Table2, key: "p" },
  { name: "Subscriptions", path: "/subscriptions", icon: CalendarClock, key: "s" },
  { name: "Deliveries", path: "/deliveries", icon: Send, key: "d" },
  { name: "Event buffers", path: "/events", icon: Radio, key: "e" },
  { name: "Audit", path: "/audit", icon: ScrollText, key: "a" },
  { name: "Settings", path: "/settings", icon: Settings, key: "," },
];
