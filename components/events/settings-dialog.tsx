"use client";

import { useState, type ReactNode } from "react";
import { formatBytes } from "@/lib/model/bytes";
import type { EventSettingsView } from "@/lib/model/api/events";
import { EVENT_SETTINGS, worstCase, type EventSettings } from "@/lib/model/config-events";
import { formatDuration } from "@/lib/model/duration";
import { api } from "../api/client";
import { Button } from "../ui/button";
import { ConfirmDialog } from "../ui/confirm-dialog";
import { Dialog } from "../ui/dialog";
import { Checkbox, Field, Input } from "../ui/field";
import { formatCount } from "../ui/format";
import { Notice } from "../ui/notice";
import { Loaded } from "../ui/states";
import { Time } from "../ui/time";
import { FIELDS, formOf, readForm, TYPED_SETTINGS } from "./settings-form";
import { useEventSettings } from "./use-events";

const TITLE = "Event settings";

function Consequences({ settings, nowMs }: { settings: EventSettings; nowMs: number }): ReactNode {
  const { totalMs, bufferMs, stagingMs, loneMs, retriesMs } = worstCase(settings);
  const { maxBuffers, eventBufferSize, maxBufferBytes } = settings;
  return (
    <>
      <strong className="font-semibold">Worst case: {formatDuration(totalMs)}</strong>
      {totalMs !== nowMs && ` (now ${formatDuration(nowMs)})`}. An event waits up to{" "}
      {formatDuration(bufferMs)} in a buffer, or {formatDuration(loneMs)} if it is alone, and up to{" "}
      {formatDuration(stagingMs)} in staging.
      <span className="block text-xs text-muted">
        Each collector holds up to {formatCount(maxBuffers * eventBufferSize)} events or{" "}
        {formatBytes(maxBuffers * maxBufferBytes)}, which is what a crash can lose. Events wait out an outage.
        A flush that the database refuses is dropped after {formatDuration(retriesMs)}.
      </span>
    </>
  );
}

function SettingsEditor({ view }: { view: EventSettingsView }): ReactNode {
  const [opened] = useState(view.settings);
  const [form, setForm] = useState(formOf(opened));
  const { settings, errors } = readForm(form);
  const configured = formOf(view.configured);
  // Only what was edited, so that another operator's change meanwhile stands.
  const edited = settings ? EVENT_SETTINGS.filter((key) => settings[key] !== opened[key]) : [];
  const body = Object.fromEntries(
    edited.map((key) => [key, settings?.[key] === view.configured[key] ? null : settings?.[key]]),
  );
  const hint = (key: keyof EventSettings, text: string): ReactNode => {
    const change = view.changes[key];
    if (!change) return text;
    return (
      <>
        {text} Set by {change.by} at <Time at={change.at} />; the config says {String(configured[key])}.
      </>
    );
  };
  return (
    <ConfirmDialog
      wide
      title={TITLE}
      confirmLabel="Save settings"
      disabled={edited.length === 0}
      onConfirm={() => api.patch("/events/settings", { body })}
      success="The settings apply to every collector and mover"
    >
      <div className="grid gap-x-4 gap-y-3 sm:grid-cols-2 md:grid-cols-3">
        {TYPED_SETTINGS.map((key) => (
          <Field key={key} label={key} hint={hint(key, FIELDS[key].hint)} error={errors[key]}>
            <Input value={form[key]} onChange={(event) => setForm({ ...form, [key]: event.target.value })} />
          </Field>
        ))}
        <Checkbox
          label="aggregationEnabled"
          hint={hint("aggregationEnabled", "Counts events by name and minute, for the chart.")}
          checked={form.aggregationEnabled}
          onChange={(event) => setForm({ ...form, aggregationEnabled: event.target.checked })}
        />
      </div>
      <div role="status">
        <Notice tone={settings ? "busy" : "neutral"}>
          {settings ? (
            <Consequences settings={settings} nowMs={view.worstCase.totalMs} />
          ) : (
            "The worst case shows once every field is valid."
          )}
        </Notice>
      </div>
      <Button size="sm" className="self-start" onClick={() => setForm(configured)}>
        Fill in the config's values
      </Button>
    </ConfirmDialog>
  );
}

export function EventSettingsDialog(): ReactNode {
  const query = useEventSettings();
  if (query.data) return <SettingsEditor view={query.data} />;
  return (
    <Dialog wide title={TITLE}>
      <Loaded query={query}>{() => null}</Loaded>
    </Dialog>
  );
}
