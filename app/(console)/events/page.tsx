export { EventsView as default } from "@/components/events/events-view";

export const metadata = { title: "Event buffers" };
