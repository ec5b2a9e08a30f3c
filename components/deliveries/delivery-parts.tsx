"use client";

import type { Delivery } from "@/lib/features/subscriptions/model/deliveries";
import { API_PREFIX } from "@/lib/model/api/url";
import { AlarmClock, Download, RotateCw } from "lucide-react";
import type { ReactNode } from "react";
import { api } from "../api/client";
import { url } from "../api/url";
import { useAction } from "../api/use-action";
import { Badge, Button, DownloadLink, formatTime, Link, StateBadge, type ButtonProps } from "../ui";

interface PartProps {
  delivery: Delivery;
}

export function DeliveryState({ delivery: { state, late, deadlineAt } }: PartProps): ReactNode {
  return (
    <span className="inline-flex gap-1 align-middle">
      <StateBadge state={state} />
      {late && (
        <Badge tone="warn" icon={AlarmClock} title={`Its deadline was ${formatTime(deadlineAt)}`}>
          Late
        </Badge>
      )}
    </span>
  );
}

export function SubscriptionLink({ delivery }: PartProps): ReactNode {
  const { subscriptionId, name, subscriptionDeleted } = delivery;
  if (subscriptionDeleted)
    return (
      <span title={name}>
        {name} <span className="text-muted">(deleted)</span>
      </span>
    );
  return (
    <Link href={url("/subscriptions", { query: { ids: subscriptionId } })} title={name}>
      {name}
    </Link>
  );
}

export function canRerun({ state, subscriptionDeleted }: Delivery): boolean {
  return state !== "delivered" && state !== "pending" && !subscriptionDeleted;
}

type RerunButtonProps = PartProps & ButtonProps & { render?: boolean };

export function RerunButton({ delivery, render = false, ...button }: RerunButtonProps): ReactNode {
  const { id, name } = delivery;
  const rerun = useAction(() => api.post("/deliveries/:id/rerun", { params: { id }, body: { render } }), {
    success: `Rerunning ${name}`,
  });
  if (!canRerun(delivery)) return null;
  return (
    <Button icon={RotateCw} busy={rerun.busy} onClick={() => rerun.run()} {...button}>
      {render ? "Render again and rerun" : "Rerun"}
    </Button>
  );
}

export function ReportLink({
  delivery: { id, report },
  compact,
}: PartProps & { compact?: boolean }): ReactNode {
  if (!report) return null;
  const href = url(`${API_PREFIX}/deliveries/:id/report`, { params: { id } });
  const label = `Download ${report.filename}`;
  const iconOnly = { variant: "ghost", size: "sm", "aria-label": label, title: label } as const;
  return (
    <DownloadLink href={href} needs="analyst" icon={Download} {...(compact && iconOnly)}>
      {compact ? undefined : "Download the report"}
    </DownloadLink>
  );
}
