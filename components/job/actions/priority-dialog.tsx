"use client";

import { readWholeNumber } from "@/lib/model/text/typed-input";
import { type ReactNode } from "react";
import { api } from "../../api/client";
import { useExpectation } from "../../api/use-edit";
import { describeChanges } from "../../controls/describe-changes";
import { ConfirmDialog, Field, NumberInput, useForm } from "../../ui";

export function PriorityDialog({ job }: { job: { id: string; priority: number } }): ReactNode {
  const { id } = job;
  const { form, bind } = useForm({ priority: String(job.priority) });
  const edit = useExpectation({ priority: job.priority });

  async function save(): Promise<string> {
    const priority = readWholeNumber(form.priority, "priority");
    await edit.save((expected) => api.patch("/jobs/:id", { params: { id }, body: { priority, expected } }));
    return describeChanges(`Job #${id}`, edit.expected, { priority });
  }

  return (
    <ConfirmDialog
      title={`Priority of job #${id}`}
      confirmLabel="Set priority"
      onConfirm={save}
      success={(receipt) => receipt}
    >
      <Field label="Priority" hint="Lower runs first. It may be negative.">
        {/* A phone's number pad may have no minus. */}
        <NumberInput required inputMode="text" {...bind("priority")} className="w-32" />
      </Field>
    </ConfirmDialog>
  );
}
