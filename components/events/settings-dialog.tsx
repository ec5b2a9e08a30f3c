"use client";

import type { EventSettingsView } from "@/lib/features/events/model/api";
import { EVENT_SETTINGS, worstCase, type EventSettings } from "@/lib/features/events/model/config";
import { formatDuration } from "@/lib/model/duration";
import { formatBytes } from "@/lib/model/text/bytes";
import { formatCount } from "@/lib/model/text/words";
import type { ReactNode } from "react";
import { api } from "../api/client";
import { useEdit } from "../api/use-edit";
import { describeChanges } from "../controls/describe-changes";
import { EditDialog } from "../controls/edit-dialog";
import { Button, Checkbox, Dialog, Field, Input, Loaded, Notice, Time } from "../ui";
import { FIELDS, formOf, LABELS, readForm, TYPED_SETTINGS } from "./settings-form";
import { useEventSettings } from "./use-event-settings";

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
  const edit = useEdit(view.settings, formOf(view.settings));
  const { form } = edit;
  const { settings, errors } = readForm(form);
  const configured = formOf(view.configured);
  const edited = settings ? edit.touched.filter((key) => settings[key] !== view.settings[key]) : [];

  async function save(): Promise<string> {
    const after = Object.fromEntries(edited.map((key) => [key, settings?.[key]]));
    const body = Object.fromEntries(
      edited.map((key) => [key, after[key] === view.configured[key] ? null : after[key]]),
    );
    await edit.save((expected) => api.patch("/events/settings", { body: { ...body, expected } }));
    const labels = Object.fromEntries(edited.map((key) => [key, LABELS[key].toLowerCase()]));
    return describeChanges(TITLE, edit.expected, after, labels);
  }

  function fillFromConfig(): void {
    const differing = EVENT_SETTINGS.filter((key) => form[key] !== configured[key]);
    edit.change(Object.fromEntries(differing.map((key) => [key, configured[key]])));
  }

  const hint = (key: keyof EventSettings, text: string): ReactNode => {
    const change = view.changes[key];
    return (
      <>
        <code className="block">{key}</code>
        {text}
        {change && (
          <>
            {" "}
            Set by {change.by} at <Time at={change.at} />; the config says {String(configured[key])}.
          </>
        )}
      </>
    );
  };
  return (
    <EditDialog wide title={TITLE} confirmLabel="Save settings" changed={edited} onConfirm={save}>
      <div className="grid gap-x-4 gap-y-3 sm:grid-cols-2 md:grid-cols-3">
        {TYPED_SETTINGS.map((key) => (
          <Field
            key={key}
            label={LABELS[key]}
            name={key}
            hint={hint(key, FIELDS[key].hint)}
            error={errors[key]}
          >
            <Input {...edit.bind(key)} />
          </Field>
        ))}
        <Checkbox
          label={LABELS.aggregationEnabled}
          hint={hint("aggregationEnabled", "By name and minute.")}
          checked={form.aggregationEnabled}
          onChange={(event) => edit.change({ aggregationEnabled: event.target.checked })}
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
      <Button size="sm" className="self-start" onClick={fillFromConfig}>
        Fill in the config's values
      </Button>
    </EditDialog>
  );
}

export function EventSettingsDialog(): ReactNode {
  const query = useEventSettings();
  if (query.data) return <SettingsEditor view={query.data} />;
  return (
    <Dialog wide title={TITLE}>
      <Loaded query={query} />
    </Dialog>
  );
}
