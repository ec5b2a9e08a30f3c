"use client";

import type { ChannelView } from "@/lib/features/alerts/model/api";
import { FINDING_KINDS, type FindingKind } from "@/lib/features/findings/model/api";
import { RUNBOOK } from "@/lib/features/findings/model/runbook";
import { plural } from "@/lib/model/text/words";
import { useState, type ReactNode } from "react";
import { api } from "../api/client";
import { Checkbox, ConfirmDialog, Field, Input, Select, useForm } from "../ui";

type ChannelType = ChannelView["type"];

export const CHANNEL_TYPES: Record<ChannelType, string> = {
  email: "Email",
  webhook: "Webhook",
  slack: "Slack",
};

const TYPE_OPTIONS = Object.entries(CHANNEL_TYPES).map(([value, label]) => ({ value, label }));

const TARGETS: Record<ChannelType, { label: string; hint: string; placeholder: string }> = {
  email: { label: "To", hint: "Addresses, with commas between them.", placeholder: "on-call@example.com" },
  webhook: { label: "URL", hint: "Only its host is shown again.", placeholder: "https://example.com/alerts" },
  slack: {
    label: "URL",
    hint: "An incoming webhook of Slack, or of a service that takes the same messages. Only its host is shown again.",
    placeholder: "https://hooks.slack.com/services/…",
  },
};

export function AddChannelDialog(): ReactNode {
  const { form, bind } = useForm({ name: "", target: "", secret: "", variable: "" });
  const { name, target, secret, variable } = form;
  const [type, setType] = useState<ChannelType>("slack");
  const [critical, setCritical] = useState(false);
  const [kinds, setKinds] = useState<FindingKind[]>();
  const shared = { name: name.trim(), minSeverity: critical ? "critical" : "warning", kinds } as const;
  const signedWith = variable.trim() ? { env: variable.trim() } : secret.trim() || undefined;
  const body =
    type === "email"
      ? { ...shared, type, to: target.trim() }
      : { ...shared, type, url: target.trim(), secret: type === "webhook" ? signedWith : undefined };
  const { label, hint, placeholder } = TARGETS[type];
  return (
    <ConfirmDialog
      title="Add an alert channel"
      confirmLabel="Add channel"
      needs="admin"
      disabled={kinds?.length === 0}
      onConfirm={() => api.post("/alerts/channels", { body })}
      success={`Added ${body.name}. Press Test to try it.`}
    >
      <div className="flex gap-3">
        <Field label="Name" className="grow">
          <Input required maxLength={200} {...bind("name")} />
        </Field>
        <Field label="Type">
          <Select
            value={type}
            onChange={(event) => setType(event.target.value as ChannelType)}
            options={TYPE_OPTIONS}
          />
        </Field>
      </div>
      <Field label={label} name={["to", "url"]} hint={hint}>
        <Input required placeholder={placeholder} {...bind("target")} />
      </Field>
      {type === "webhook" && (
        <div className="grid gap-3 sm:grid-cols-2">
          <Field
            label="Secret"
            name={variable ? [] : "secret"}
            hint="Optional. Signs each alert, and is not shown again."
          >
            <Input
              type="password"
              autoComplete="new-password"
              placeholder="whsec_…"
              disabled={variable !== ""}
              {...bind("secret")}
            />
          </Field>
          <Field
            label="Or its environment variable"
            name={variable ? ["secret", "secret.env"] : []}
            hint="One of deliveries.webhook.allowEnv."
          >
            <Input disabled={secret !== ""} {...bind("variable")} />
          </Field>
        </div>
      )}
      <Checkbox label="Only critical findings" checked={critical} onChange={() => setCritical(!critical)} />
      <Checkbox
        label="Only some kinds"
        checked={kinds !== undefined}
        onChange={() => setKinds(kinds ? undefined : [])}
      />
      {kinds && (
        <div role="group" aria-label="Kinds" className="grid pl-6 sm:grid-cols-2">
          {FINDING_KINDS.map((kind) => (
            <Checkbox
              key={kind}
              label={RUNBOOK[kind].title}
              checked={kinds.includes(kind)}
              onChange={({ target: { checked } }) =>
                setKinds(checked ? [...kinds, kind] : kinds.filter((each) => each !== kind))
              }
            />
          ))}
        </div>
      )}
    </ConfirmDialog>
  );
}

export function RemoveChannelDialog({ channel: { name, pending } }: { channel: ChannelView }): ReactNode {
  return (
    <ConfirmDialog
      title={`Remove the channel ${name}?`}
      confirmLabel="Remove channel"
      destructive
      needs="admin"
      onConfirm={() => api.delete("/alerts/channels/:name", { params: { name } })}
      success={`Removed ${name}`}
    >
      <p>It gets no more alerts.{pending > 0 && ` ${plural(pending, "unsent alert")} will be dropped.`}</p>
    </ConfirmDialog>
  );
}
