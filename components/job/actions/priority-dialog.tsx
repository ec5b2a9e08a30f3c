"use client";

import { readWholeNumber } from "@/lib/model/text/typed-input";
import { useState, type ReactNode } from "react";
import { api } from "../../api/client";
import { useExpectation } from "../../api/use-edit";
import { receiptOf } from "../../controls/receipt";
import { ConfirmDialog, Field, NumberInput } from "../../ui";

export function PriorityDialog({ job }: { job: { id: string; priority: number } }): ReactNode {
  const { id } = job;
  const [typed, setTyped] = useState(String(job.priority));
  const edit = useExpectation({ priority: job.priority });

  async function save(): Promise<string> {
    const priority = readWholeNumber(typed, "priority");
    await edit.save((expected) => api.patch("/jobs/:id", { params: { id }, body: { priority, expected } }));
    return receiptOf(`Job #${id}`, edit.expected, { priority });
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
        <NumberInput
          required
          inputMode="text"
          value={typed}
          onChange={(event) => setTyped(event.target.value)}
          className="w-32"
        />
      </Field>
    </ConfirmDialog>
  );
}
