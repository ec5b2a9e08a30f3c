"use client";

import type { Delivery } from "@/lib/features/subscriptions/model/deliveries";
import { useSearchParams } from "next/navigation";
import type { ReactNode } from "react";
import { url } from "../api/url";
import { actionsColumn, JobLink, Link, None, Time, type Column } from "../ui";
import { causeLabel } from "./causes";
import { DeliveryState, ReportLink, RerunButton, SubscriptionLink } from "./delivery-parts";
import { RetryButtons } from "./retry-buttons";
import { ValuesLine } from "./row-values";

function OpenLink({ id }: Delivery): ReactNode {
  const query = { ...Object.fromEntries(useSearchParams()), open: id };
  return (
    <Link href={url("/deliveries", { query })} scroll={false} className="font-mono text-xs">
      #{id}
    </Link>
  );
}

function Whose(delivery: Delivery): ReactNode {
  const { row } = delivery;
  const whom = row && `Row ${row.number}${row.recipient ? `, ${row.recipient}` : ""}`;
  return (
    <>
      <SubscriptionLink delivery={delivery} />
      {whom && (
        <div title={whom} className="truncate text-xs text-muted">
          {whom}
        </div>
      )}
    </>
  );
}

function Outcome({ state, cause, error, sentTo, jobId, row, listing }: Delivery): ReactNode {
  if (!cause) {
    const waiting = jobId ? listing && "Reads its list" : "Waits for the one due before it";
    return (
      <>
        <span className="wrap-anywhere text-muted">
          {state === "pending" ? waiting : sentTo && `To ${sentTo}`}
        </span>
        {row && <ValuesLine values={row.values} />}
      </>
    );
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
  { header: "Subscription", width: 170, cell: (row) => <Whose {...row} /> },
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
