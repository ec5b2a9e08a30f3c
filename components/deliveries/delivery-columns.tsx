"use client";

import type { Delivery } from "@/lib/features/subscriptions/model/deliveries";
import { useSearchParams } from "next/navigation";
import type { ReactNode } from "react";
import { url } from "../api/url";
import { actionsColumn, JobLink, Link, None, Time, type Column } from "../ui";
import { causeLabel } from "./causes";
import { DeliveryState, ReportLink, RerunButton, SubscriptionLink } from "./delivery-parts";
import { RetryButtons } from "./retry-buttons";

function OpenLink({ id }: Delivery): ReactNode {
  const query = { ...Object.fromEntries(useSearchParams()), open: id };
  return (
    <Link href={url("/deliveries", { query })} scroll={false} className="font-mono text-xs">
      #{id}
    </Link>
  );
}

function Outcome({ state, cause, error, sentTo, jobId }: Delivery): ReactNode {
  if (!cause) {
    const note = state !== "pending" ? sentTo && `To ${sentTo}` : !jobId && "Waits for the one due before it";
    return <span className="wrap-anywhere text-muted">{note}</span>;
  }
  return (
    <div title={error ?? undefined}>
      {state === "pending" && "Retrying: "}
      {causeLabel(cause)}
      <div className="text-xs wrap-anywhere text-muted max-md:line-clamp-3 md:truncate">{error}</div>
    </div>
  );
}

export const DELIVERY_COLUMNS: Column<Delivery>[] = [
  { header: "Subscription", width: 170, cell: (row) => <SubscriptionLink delivery={row} /> },
  { header: "Due", width: 128, cell: ({ dueAt }) => <Time at={dueAt} /> },
  { header: "State", width: 148, phone: "unlabelled", cell: (row) => <DeliveryState delivery={row} /> },
  { header: "Outcome", phone: "unlabelled", cell: (row) => <Outcome {...row} /> },
  { header: "Delivery", width: 76, cell: (row) => <OpenLink {...row} /> },
  { header: "Job", width: 76, cell: ({ jobId }) => (jobId ? <JobLink id={jobId} /> : <None />) },
  actionsColumn(204, (row) => (
    <>
      <RetryButtons delivery={row} size="sm" />
      {row.state !== "pending" && <ReportLink delivery={row} compact />}
      <RerunButton delivery={row} size="sm" />
    </>
  )),
];
