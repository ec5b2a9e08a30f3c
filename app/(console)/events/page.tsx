import type { Metadata } from "next";
import type { ReactNode } from "react";
import { EventsView } from "@/components/events/events-view";

export const metadata: Metadata = { title: "Event buffers" };

export default function EventsPage(): ReactNode {
  return <EventsView />;
}
