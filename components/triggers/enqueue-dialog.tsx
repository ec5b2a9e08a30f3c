"use client";

import type { Enqueued } from "@/lib/features/jobs/model/jobs";
import { readDuration, readWholeNumber } from "@/lib/model/text/typed-input";
import { useState, type ReactNode } from "react";
import { api } from "../api/client";
import { useNames, useTasks } from "../api/use-catalogue";
import { PayloadForm } from "../payload/payload-form";
import {
  Checkbox,
  closeDialog,
  ConfirmDialog,
  Field,
  fromLocalInput,
  Input,
  JobLink,
  jsonProblem,
  Notice,
  NumberInput,
  Select,
  toast,
  useForm,
} from "../ui";

export function EnqueueDialog({ task = "" }: { task?: string }): ReactNode {
  const tasks = useTasks().data?.items ?? [];
  const queues = useNames("/queues");
  const { form, bind, change } = useForm({
    task,
    payload: "{}",
    queue: "",
    priority: "",
    runAt: "",
    key: "",
    debounce: "",
  });
  const chosen = tasks.find(({ name }) => name === form.task);
  const payload = form.payload.trim() || "{}";
  const problem = jsonProblem(payload);

  // The job that was found to have this task's key. The form stays open, so that the payload is not lost.
  const [holder, setHolder] = useState<{ id: string; task: string; key: string } | null>(null);
  const [replace, setReplace] = useState(false);
  const taken = holder?.task === form.task && holder.key === form.key;

  function enqueue(): Promise<Enqueued> {
    const options = {
      task: form.task,
      queue: form.queue || undefined,
      priority: form.priority.trim() ? readWholeNumber(form.priority, "priority") : undefined,
      runAt: fromLocalInput(form.runAt) ?? undefined,
      key: form.key || undefined,
      debounce: form.debounce.trim() ? { wait: readDuration(form.debounce, "debounce") } : undefined,
      keyMode: taken && replace ? "replace" : undefined,
    } as const;
    return api.post("/jobs", { body: options, jsonFields: { payload } });
  }

  function showOutcome({ id, added, replaced }: Enqueued): void {
    if (!added && !replaced) return setHolder({ id, task: form.task, key: form.key });
    toast(
      <>
        {added ? "Enqueued job" : "Nothing was added. Replaced the payload of job"} <JobLink id={id} />
      </>,
    );
    closeDialog();
  }

  return (
    <ConfirmDialog
      title="Enqueue a job"
      confirmLabel="Enqueue"
      disabled={problem !== null}
      onConfirm={enqueue}
      onDone={showOutcome}
    >
      <Field label="Task">
        <Select required {...bind("task")} options={tasks.map(({ name }) => name)}>
          <option value="">Choose a task</option>
        </Select>
      </Field>
      <PayloadForm
        key={form.task}
        label="Payload"
        name="payload"
        schema={chosen?.payloadSchema}
        value={form.payload}
        onChange={(payload) => change({ payload })}
      />
      <div className="grid gap-3 sm:grid-cols-2">
        <Field label="Queue">
          <Select {...bind("queue")} options={queues}>
            <option value="">The task's own{chosen && ` (${chosen.queue})`}</option>
          </Select>
        </Field>
        <Field label="Priority" hint="Lower runs first.">
          <NumberInput inputMode="text" placeholder={String(chosen?.priority ?? 0)} {...bind("priority")} />
        </Field>
        <Field label="Run at" hint="Your time. Empty means now.">
          <Input type="datetime-local" {...bind("runAt")} />
        </Field>
        <Field label="Key" hint="At most one unfinished job per key.">
          <Input {...bind("key")} />
        </Field>
        {(form.key || form.debounce) && (
          <Field
            label="Debounce"
            hint="It runs once this long has passed with no further enqueue, such as 30s."
            className="sm:col-span-2"
          >
            <Input {...bind("debounce")} />
          </Field>
        )}
      </div>
      {taken && (
        <div role="alert" className="flex flex-col gap-3">
          <Notice tone="warn">
            Nothing was added: job <JobLink id={holder.id} /> has this key and is unfinished.
          </Notice>
          <Checkbox
            checked={replace}
            onChange={(event) => setReplace(event.target.checked)}
            label="Replace its payload with this one"
            hint="If it has started, this one runs after it instead."
          />
        </div>
      )}
    </ConfirmDialog>
  );
}
