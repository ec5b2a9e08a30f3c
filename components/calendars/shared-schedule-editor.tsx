"use client";

import {
  SHARED_KEYS,
  sharedScheduleInputSchema,
  type SharedSchedule,
} from "@/lib/features/calendars/model/shared-schedule";
import { newScheduleFaults } from "@/lib/features/subscriptions/model/cron/cron";
import { sentences } from "@/lib/model/text/effects";
import { plural } from "@/lib/model/text/words";
import { validate } from "@/lib/model/validate";
import type { ReactNode } from "react";
import { api } from "../api/client";
import { useEdit } from "../api/use-edit";
import { useLive } from "../api/use-live";
import { usePreview } from "../plans/use-preview";
import { NextRuns } from "../subscriptions/schedule/next-runs";
import { readTiming, toTimingValues, withoutBlanks } from "../subscriptions/schedule/schedule-form";
import { TimingFields } from "../subscriptions/schedule/timing-fields";
import { ConfirmDialog, Field, Input } from "../ui";
import { ChangeNotice } from "./change-notice";

export function SharedScheduleEditor({ opened }: { opened?: SharedSchedule }): ReactNode {
  const params = { name: opened?.name ?? "" };
  const stored = useLive("/shared-schedules/:name", { params, enabled: opened !== undefined }).data ?? opened;
  const { form, change, bind, touched, save } = useEdit(stored, { name: "", ...toTimingValues(stored) });
  const timing = readTiming(form, SHARED_KEYS);
  const isValid = Object.keys(newScheduleFaults(form)).length === 0;
  const edit = readTiming(
    form,
    SHARED_KEYS.filter((key) => touched.includes(key)),
  );
  const preview = usePreview(
    ["shared-schedule", params, edit],
    () => api.patch("/shared-schedules/:name", { params, body: { ...edit, dryRun: true } }),
    { enabled: stored !== undefined && touched.length > 0 && isValid },
  );
  const data = preview.error ? undefined : preview.data;

  async function submit(): Promise<string> {
    if (!stored) {
      const body = validate(sharedScheduleInputSchema, { name: form.name.trim(), ...timing });
      return `Saved ${(await api.post("/shared-schedules", { body })).name}`;
    }
    const done = await save((expected) =>
      api.patch("/shared-schedules/:name", { params, body: { ...edit, expected, plan: data?.plan } }),
    );
    return sentences(`Saved ${stored.name}`, done.message);
  }

  const saveLabel = data?.subscriptions ? `Save for ${plural(data.subscriptions, "subscription")}` : "Save";
  return (
    <ConfirmDialog
      wide
      needs="operator"
      title={stored ? `Edit ${stored.name}` : "New shared schedule"}
      confirmLabel={stored ? saveLabel : "Create shared schedule"}
      disabled={!isValid || (stored !== undefined && !data)}
      onConfirm={submit}
      success={(message) => message}
    >
      <div className="grid gap-3 md:grid-cols-2">
        <div className="grid grid-cols-2 content-start gap-3">
          {!stored && (
            <Field label="Name" className="col-span-2">
              <Input autoFocus {...bind("name")} />
            </Field>
          )}
          <TimingFields timing={form} onChange={change} />
        </div>
        <NextRuns
          query={withoutBlanks(timing)}
          timezone={form.timezone}
          valid={isValid}
          otherwise="The next runs show once the schedule is valid."
        />
      </div>
      {stored && <ChangeNotice preview={preview} />}
    </ConfirmDialog>
  );
}
