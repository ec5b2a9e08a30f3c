"use client";

import { backfillCount, tellBackfill } from "@/lib/features/subscriptions/model/receipts";
import type { Backfill, Subscription } from "@/lib/features/subscriptions/model/subscriptions";
import { inLabels } from "@/lib/model/text/field-labels";
import { formatCount, plural } from "@/lib/model/text/words";
import { useState, type ReactNode } from "react";
import { api, type BodyAt } from "../api/client";
import { usePreview } from "../plans/use-preview";
import {
  Checkbox,
  ConfirmDialog,
  Field,
  fromLocalInput,
  Input,
  Notice,
  serverNow,
  toLocalInput,
  useForm,
} from "../ui";

const LABELS = [
  { label: "From", names: ["from"] },
  { label: "Until", names: ["to"] },
];

function Fates({ total, created, rerun, kept, moved, expired }: Backfill): ReactNode {
  const fates: [number, string][] = [
    [created, "never ran, and will run in order."],
    [rerun, "went undelivered, and will be rerun."],
    [kept, "arrived or are under way, and will not be sent again."],
    [moved, "may have been delivered at another time, under an earlier schedule."],
    [expired, "may have been delivered: the records of that time have expired."],
  ];
  return (
    <Notice>
      The range holds {plural(total, "occurrence")}.
      <ul>
        {fates.map(([count, fate]) => count > 0 && <li key={fate}>{`${formatCount(count)} ${fate}`}</li>)}
      </ul>
    </Notice>
  );
}

export function BackfillDialog({ id, name, description }: Subscription): ReactNode {
  // Until the range is edited, the server chooses a start that suits the schedule.
  const [opened] = useState(() => toLocalInput(new Date(serverNow()).toISOString()));
  const { form, entered, change } = useForm({ from: "", to: opened, resend: false });
  const [{ to, resend }, typedFrom] = [form, entered.from];
  const request = {
    from: typedFrom && (fromLocalInput(typedFrom) ?? ""),
    to: fromLocalInput(to) ?? "",
    resend,
  };
  const post = (more: Partial<BodyAt<"POST", "/subscriptions/:id/backfill">>): Promise<Backfill> =>
    api.post("/subscriptions/:id/backfill", { params: { id }, body: { ...request, ...more } });
  const preview = usePreview(["backfill", id, request], () => post({ dryRun: true }), {
    enabled: Boolean(request.to && (typedFrom === undefined || request.from)),
  });
  const data = preview.error ? undefined : preview.data;
  const from = typedFrom ?? (data ? toLocalInput(data.from) : "");
  const count = data ? backfillCount(data) : 0;
  const edit = (values: Partial<typeof form>): void => change({ ...(from && { from }), ...values });

  return (
    <ConfirmDialog
      title={`Backfill ${name}`}
      confirmLabel={data ? `Deliver ${plural(count, "occurrence")}` : "Deliver"}
      disabled={count === 0}
      onConfirm={() => post({ from: data?.from, plan: data?.plan })}
      success={tellBackfill}
    >
      <p className="text-muted">
        {description}. Each occurrence in the range is delivered with its own due time.
      </p>
      <div className="grid gap-3 sm:grid-cols-2">
        <Field label="From" hint="In your time zone.">
          <Input
            type="datetime-local"
            value={from}
            onChange={(event) => edit({ from: event.target.value })}
          />
        </Field>
        <Field label="Until" name="to">
          <Input type="datetime-local" value={to} onChange={(event) => edit({ to: event.target.value })} />
        </Field>
      </div>
      <div className="min-h-14">
        {preview.error && <Notice tone="bad">{inLabels(preview.error.message, LABELS).message}</Notice>}
        {data && <Fates {...data} />}
      </div>
      {(resend || (data && data.moved + data.expired > 0)) && (
        <Checkbox
          label="Also send those that may have been delivered"
          hint="Their recipients may get a second copy, under a new id."
          checked={resend}
          onChange={(event) => edit({ resend: event.target.checked })}
        />
      )}
    </ConfirmDialog>
  );
}
