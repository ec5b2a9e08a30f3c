"use client";

import { declarationOf, destinationTarget } from "@/lib/destinations/model";
import type { Subscription } from "@/lib/features/subscriptions/model/subscriptions";
import { CalendarCheck, FileText, Mail, TriangleAlert, Webhook } from "lucide-react";
import { useSearchParams } from "next/navigation";
import type { ReactNode } from "react";
import { useIsAnalyst } from "../api/session-store";
import { url } from "../api/url";
import { useLive } from "../api/use-live";
import { reportUrl } from "../reports/use-opened";
import { Badge, formatTime, Link, RelativeTime, StateBadge, TaskLink, type Column } from "../ui";
import { OutcomeStrip } from "./outcome-strip";
import { SubscriptionActions } from "./subscription-actions";

const DESTINATION_ICONS = { mail: Mail, webhook: Webhook, file: FileText };

function Name({ id, name, declared, analyst }: Subscription): ReactNode {
  const query = Object.fromEntries(useSearchParams());
  const href = declared
    ? url("/deliveries", { query: { subscription: id } })
    : url("/subscriptions", { query: { ...query, edit: id } });
  const whose = !useIsAnalyst() && analyst;
  return (
    <>
      <Link
        href={href}
        scroll={declared}
        title={name}
        className="font-medium wrap-anywhere whitespace-normal md:line-clamp-2"
      >
        {name}
      </Link>
      {whose && <div className="truncate text-xs text-muted">Analyst: {whose}</div>}
    </>
  );
}

function Destination({ destination, dropped, forEach }: Subscription): ReactNode {
  if (dropped) return <span className="whitespace-normal text-muted">No longer in the config</span>;
  if (!destination) return <span className="text-muted">None: a job from the config</span>;
  const Icon = DESTINATION_ICONS[declarationOf(destination.type).icon];
  const target = forEach ? `Each row of ${forEach.task}` : destinationTarget(destination);
  return (
    <span title={target} className="flex items-start gap-1.5">
      <Icon role="img" aria-label={destination.type} className="mt-0.75 size-3.5 shrink-0 text-muted" />
      <span className="line-clamp-2 wrap-anywhere whitespace-normal">{target}</span>
    </span>
  );
}

const DROPPED = "No live node has this schedule in its config, so it does not run.";

function NextRun({ dropped, ended, pause, pausedWithSchedule, problem, nextRunAt }: Subscription): ReactNode {
  if (ended && !dropped) return <Badge icon={CalendarCheck}>Ended</Badge>;
  if (pause && !dropped)
    return (
      <span title={`By ${pause.by}, ${formatTime(pause.at)}`}>
        <StateBadge state="paused" />
        {pausedWithSchedule && <span className="block text-xs text-muted">with its schedule</span>}
      </span>
    );
  if (nextRunAt && !dropped) return <RelativeTime at={nextRunAt} />;
  const why = dropped ? DROPPED : (problem ?? "Its schedule has no run left on a working day.");
  return (
    <Badge tone={dropped ? "warn" : "bad"} icon={TriangleAlert} title={why}>
      {dropped ? "Dropped" : "Stopped"}
    </Badge>
  );
}

/** A saved report has no Task view, and an analyst may open none. */
function TaskName({ task }: Subscription): ReactNode {
  const isReport = useLive("/reports", { everyMs: 30_000 }).data?.items.some(({ name }) => name === task);
  if (!isReport) return <TaskLink name={task} />;
  return (
    <Link translate="no" href={reportUrl(task)}>
      {task}
    </Link>
  );
}

export const SUBSCRIPTION_COLUMNS: Column<Subscription>[] = [
  { header: "Name", minWidth: 176, cell: (row) => <Name {...row} /> },
  {
    header: "Schedule",
    cell: ({ description, cron, timezone, schedule }) => (
      <div title={`${description} (${cron})`}>
        <div className="whitespace-normal md:line-clamp-2">{description}</div>
        <div className="text-xs text-muted md:truncate">
          {schedule ? `${schedule} · ${timezone}` : timezone}
        </div>
      </div>
    ),
    phone: "unlabelled",
  },
  { header: "Next run", width: 116, cell: (row) => <NextRun {...row} /> },
  { header: "Recent", width: 174, cell: (row) => <OutcomeStrip subscription={row} /> },
  { header: "Destination", minWidth: 130, cell: (row) => <Destination {...row} />, phone: "unlabelled" },
  { header: "Task", width: 110, cell: (row) => <TaskName {...row} />, phone: "hidden" },
  { header: "Actions", width: 140, actions: true, cell: (row) => <SubscriptionActions subscription={row} /> },
];
