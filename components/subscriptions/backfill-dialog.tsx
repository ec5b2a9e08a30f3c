"use client";

import { useQuery } from "@tanstack/react-query";
import { useState, type ReactNode } from "react";
import type { Backfill, Subscription } from "@/lib/model/api/subscriptions";
import { api } from "../api/client";
import { serverNow } from "../ui/clock";
import { ConfirmDialog } from "../ui/confirm-dialog";
import { Field, Input } from "../ui/field";
import { formatCount, plural } from "../ui/format";
import { Notice } from "../ui/notice";
import { fromLocalInput, toLocalInput } from "../ui/time-filter";

const WEEK_MS = 7 * 86_400_000;

export function BackfillDialog({
  subscription: { id, name, description },
}: {
  subscription: Subscription;
}): ReactNode {
  const [from, setFrom] = useState(() => toLocalInput(new Date(serverNow() - WEEK_MS).toISOString()));
  const [to, setTo] = useState(() => toLocalInput(new Date(serverNow()).toISOString()));
  const range = { from: fromLocalInput(from), to: fromLocalInput(to) };
  const post = (dryRun: boolean): Promise<Backfill> =>
    api.post("/subscriptions/:id/backfill", { params: { id }, body: { ...range, dryRun } });
  const { data, error } = useQuery({
    queryKey: ["backfill-preview", id, range],
    queryFn: () => post(true),
    enabled: Boolean(range.from && range.to),
    retry: false,
    gcTime: 0,
  });
  const count = data ? data.created + data.rerun : 0;

  return (
    <ConfirmDialog
      title={`Backfill ${name}`}
      confirmLabel={data ? `Deliver ${plural(count, "occurrence")}` : "Deliver"}
      disabled={count === 0}
      onConfirm={() => post(false)}
      success={({ created, rerun }) => `Started ${plural(created + rerun, "delivery", "deliveries")}`}
    >
      <p className="text-muted">
        {description}. Each occurrence in the range is delivered with its own due time.
      </p>
      <div className="grid gap-3 sm:grid-cols-2">
        <Field label="From" hint="In your time zone.">
          <Input type="datetime-local" value={from} onChange={(event) => setFrom(event.target.value)} />
        </Field>
        <Field label="Until">
          <Input type="datetime-local" value={to} onChange={(event) => setTo(event.target.value)} />
        </Field>
      </div>
      <div className="min-h-14">
        {error && <Notice tone="bad">{error.message}</Notice>}
        {data && (
          <Notice>
            The range holds {plural(data.total, "occurrence")}.
            {data.created > 0 && ` ${formatCount(data.created)} never ran, and will run in order.`}
            {data.rerun > 0 && ` ${formatCount(data.rerun)} went undelivered, and will be rerun.`}
            {data.kept > 0 &&
              ` ${formatCount(data.kept)} arrived or are under way, and will not be sent again.`}
          </Notice>
        )}
      </div>
    </ConfirmDialog>
  );
}
