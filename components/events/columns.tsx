import type { TrackedEvent } from "@/lib/features/events/model/api";
import { Braces } from "lucide-react";
import { url } from "../api/url";
import { Button, Duration, JobLink, Link, showDialog, Time, type Column } from "../ui";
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
  { header: "Delay", width: 90, align: "right", cell: (event) => <Duration ms={delayOf(event)} /> },
  { header: "Tracked", width: 132, align: "right", phone: "unlabelled", cell: ({ at }) => <Time at={at} /> },
  {
    header: "Whole event",
    width: 48,
    actions: true,
    cell: (event) => (
      <Button
        size="sm"
        variant="ghost"
        icon={Braces}
        aria-label="Show the whole event"
        onClick={() => showDialog(<EventDialog event={event} />)}
      />
    ),
  },
];
