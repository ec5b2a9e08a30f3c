"use client";

import { useState, type ReactNode } from "react";
import type { JobId } from "@/lib/model/api/jobs";
import { api } from "../api/client";
import { useNames, useTasks } from "../api/use-catalogue";
import { ConfirmDialog } from "../ui/confirm-dialog";
import { Field, Input, Select, Textarea } from "../ui/field";
import { jsonProblem } from "../ui/json-problem";
import { JobLink } from "../ui/link";
import { fromLocalInput } from "../ui/time-filter";

export function EnqueueDialog({ task = "" }: { task?: string }): ReactNode {
  const tasks = useTasks().data?.items ?? [];
  const queues = useNames("/queues");
  const [form, setForm] = useState({ task, payload: "{}", queue: "", priority: "", runAt: "", key: "" });
  const bind = (
    name: keyof typeof form,
  ): { value: string; onChange: (event: { target: { value: string } }) => void } => ({
    value: form[name],
    onChange: (event) => setForm({ ...form, [name]: event.target.value }),
  });
  const chosen = tasks.find(({ name }) => name === form.task);
  const payload = form.payload.trim() || "{}";
  const problem = jsonProblem(payload);

  function enqueue(): Promise<JobId> {
    const options = JSON.stringify({
      task: form.task,
      queue: form.queue || undefined,
      priority: form.priority ? Number(form.priority) : undefined,
      runAt: fromLocalInput(form.runAt) ?? undefined,
      key: form.key || undefined,
    });
    // The payload goes as it was typed, since parsing it would round its large numbers.
    return api.post("/jobs", { json: `${options.slice(0, -1)},"payload":${payload}}` });
  }

  return (
    <ConfirmDialog
      title="Enqueue a job"
      confirmLabel="Enqueue"
      disabled={problem !== null}
      onConfirm={enqueue}
      success={({ id }) => (
        <>
          Enqueued job <JobLink id={id} />
        </>
      )}
    >
      <Field label="Task">
        <Select required {...bind("task")}>
          <option value="">Choose a task</option>
          {tasks.map(({ name }) => (
            <option key={name} value={name}>
              {name}
            </option>
          ))}
        </Select>
      </Field>
      <Field label="Payload" hint="JSON" error={problem}>
        <Textarea {...bind("payload")} />
      </Field>
      <div className="grid gap-3 sm:grid-cols-2">
        <Field label="Queue">
          <Select {...bind("queue")}>
            <option value="">The task's own{chosen && ` (${chosen.queue})`}</option>
            {queues.map((name) => (
              <option key={name} value={name}>
                {name}
              </option>
            ))}
          </Select>
        </Field>
        <Field label="Priority" hint="Lower runs first.">
          <Input type="number" placeholder={String(chosen?.priority ?? 0)} {...bind("priority")} />
        </Field>
        <Field label="Run at" hint="Your time. Empty means now.">
          <Input type="datetime-local" {...bind("runAt")} />
        </Field>
        <Field label="Key" hint="At most one unfinished job per key.">
          <Input {...bind("key")} />
        </Field>
      </div>
    </ConfirmDialog>
  );
}
