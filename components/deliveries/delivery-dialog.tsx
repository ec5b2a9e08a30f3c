"use client";

import type { Delivery } from "@/lib/features/subscriptions/model/deliveries";
import type { DeliveryOrigin } from "@/lib/model/delivery-states";
import { plural } from "@/lib/model/text/words";
import type { ReactNode } from "react";
import { useIsAnalyst } from "../api/session-store";
import { url } from "../api/url";
import { useLive } from "../api/use-live";
import { Dialog, Fact, Facts, JobLink, Link, Loaded, None, Notice, Time } from "../ui";
import { causeLabel } from "./causes";
import { DeliveryState, ReportLink, RerunButton, SubscriptionLink } from "./delivery-parts";
import { RetryButtons } from "./retry-buttons";
import { tellValues } from "./row-values";

const ORIGINS: Record<DeliveryOrigin, string> = {
  schedule: "Its schedule",
  "catch-up": "Its schedule, overdue",
  "run-now": "Run now",
  backfill: "A backfill",
};

export function DeliveryDialog({ id, onClose }: { id: string; onClose: () => void }): ReactNode {
  const query = useLive("/deliveries/:id", { params: { id } });
  const delivery = query.data;
  const footer = delivery && (
    <>
      <ReportLink delivery={delivery} />
      {delivery.report && <RerunButton delivery={delivery} render />}
      <RerunButton delivery={delivery} variant="primary" />
      <RetryButtons delivery={delivery} />
    </>
  );
  return (
    <Dialog wide title={`Delivery ${id}`} footer={footer} onClose={onClose}>
      <Loaded query={query}>{(loaded) => <Details delivery={loaded} />}</Loaded>
    </Dialog>
  );
}

function RowFacts({ delivery, row }: { delivery: Delivery; row: NonNullable<Delivery["row"]> }): ReactNode {
  const { subscriptionId: subscription, dueAt: from } = delivery;
  const query = { subscription, from, to: new Date(Date.parse(from) + 1).toISOString() };
  return (
    <>
      <Fact label={`Row ${row.number}`}>
        <p className="whitespace-pre-wrap">{tellValues(row.values)}</p>
        <Link href={url("/deliveries", { query })}>All rows of this run</Link>
      </Fact>
      <Fact label="Recipient">{row.recipient}</Fact>
    </>
  );
}

function Details({ delivery }: { delivery: Delivery }): ReactNode {
  const { state, cause, error, jobId, report, accepted, refused, nextTryAt, retryUntil } = delivery;
  return (
    <>
      {cause && (
        <Notice tone={state === "pending" || state === "skipped" ? "warn" : "bad"}>
          <p className="font-medium">
            {causeLabel(cause)}
            {state === "pending" && ". It will be tried again."}
          </p>
          <p className="whitespace-pre-wrap">{error}</p>
        </Notice>
      )}
      <Facts>
        <Fact label="Subscription">
          <SubscriptionLink delivery={delivery} />
        </Fact>
        <Fact label="State">
          <DeliveryState delivery={delivery} />
        </Fact>
        <Fact label="Due">
          <Time at={delivery.dueAt} />
        </Fact>
        <Fact label="Deadline">
          <Time at={delivery.deadlineAt} />
        </Fact>
        {state === "pending" && cause ? (
          <Fact label="Next try">{nextTryAt ? <Time at={nextTryAt} /> : "Under way"}</Fact>
        ) : (
          <Fact label="Ended">
            <Time at={delivery.finishedAt} />
          </Fact>
        )}
        <Fact label="Retried until">{retryUntil && <Time at={retryUntil} />}</Fact>
        <Fact label="Made by">{ORIGINS[delivery.origin]}</Fact>
        {!useIsAnalyst() && (
          <Fact label="Job and attempts">
            {jobId ? <JobLink id={jobId} /> : state === "pending" ? "Waits its turn" : <None />}
          </Fact>
        )}
        <Fact label="Reruns">{delivery.reruns}</Fact>
      </Facts>
      <dl className="flex flex-col gap-2.5">
        {delivery.row && <RowFacts delivery={delivery} row={delivery.row} />}
        {report && (
          <Fact label="Report">
            {report.filename} ({report.contentType}, {plural(report.bytes, "byte")})
          </Fact>
        )}
        <Fact label={state === "delivered" ? "Sent to" : "Last tried"}>{delivery.sentTo}</Fact>
        {accepted.length > 0 && <Fact label="Accepted for">{accepted.join(", ")}</Fact>}
        {refused.length > 0 && (
          <Fact label="Refused">
            {refused.map(({ address, message }) => (
              <p key={address}>
                {address} <span className="text-muted">{message}</span>
              </p>
            ))}
          </Fact>
        )}
      </dl>
    </>
  );
}
