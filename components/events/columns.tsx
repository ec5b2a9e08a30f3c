import type { TrackedEvent } from "@/lib/features/events/model/api";
import { url } from "../api/url";
import { detailColumn, Duration, figureColumn, JobLink, Link, Time, type Column } from "../ui";
import { delayOf, EventDialog } from "./event-dialog";

export const EVENT_COLUMNS: Column<TrackedEvent>[] = [
  {
    header: "Name",
    width: 210,
    cell: ({ name }) => (
      <Link href={url("/events", { query: { name } })} scroll={false} className="font-medium">
        {name}
      </Link>
    ),
  },
  {
    header: "Data",
    phone: "last",
    cell: ({ preview }) => <div className="truncate font-mono text-xs">{preview}</div>,
  },
  { header: "Job", width: 90, phone: "unlabelled", cell: ({ jobId }) => jobId && <JobLink id={jobId} /> },
  { header: "Collector", width: 150, phone: "hidden", cell: ({ collector }) => collector },
  figureColumn("Delay", 90, (event) => <Duration ms={delayOf(event)} />),
  { ...figureColumn("Tracked", 132, ({ at }) => <Time at={at} />), phone: "unlabelled" },
  detailColumn("event", (event) => <EventDialog event={event} />),
];
