"use client";

import type { TaskView } from "@/lib/features/queues/model/tasks";
import { subscriptionInputSchema } from "@/lib/features/subscriptions/model/input";
import type { Subscription } from "@/lib/features/subscriptions/model/subscriptions";
import type { CatchUp } from "@/lib/model/delivery-states";
import { faultOf, readDuration } from "@/lib/model/text/typed-input";
import { useState, type ChangeEvent, type ReactNode } from "react";
import { api } from "../api/client";
import { useExpectation } from "../api/use-edit";
import { useLive } from "../api/use-live";
import { Checkbox, ConfirmDialog, Dialog, Field, Input, Loaded, Select, Textarea } from "../ui";
import { DestinationFields } from "./destination-fields";
import { ScheduleFields } from "./schedule-fields";
import { readForm, toExpected, toForm, type Form } from "./subscription-form";

export const NEW = "new";

const CATCH_UP_LABELS: Record<CatchUp, string> = {
  latest: "Run the latest overdue one",
  all: "Run every overdue one, in order",
  none: "Run none of them",
};

function paramsHint(task: TaskView | undefined): string {
  const { properties = {}, required = [] } = (task?.payloadSchema ?? {}) as {
    properties?: object;
    required?: string[];
  };
  const keys = [
    ...required,
    ...Object.keys(properties).flatMap((key) => (required.includes(key) ? [] : `${key} (optional)`)),
  ];
  if (keys.length === 0) return "JSON, which the task gets as its payload.";
  return `JSON, with ${keys.slice(0, 8).join(", ")}${keys.length > 8 ? " and more" : ""}.`;
}

/** `id` is a subscription's, or `NEW`. */
export function SubscriptionEditor({ id, onClose }: { id: string; onClose: () => void }): ReactNode {
  const query = useLive("/subscriptions/:id", {
    params: { id },
    enabled: id !== NEW,
    everyMs: 60_000,
  });
  // What an earlier visit left in the cache may be out of date, and the form is filled only once.
  const stored = query.isFetchedAfterMount ? query.data : undefined;
  if (id === NEW || stored) return <Editor stored={stored} onClose={onClose} />;
  return (
    <Dialog title="Edit subscription" wide onClose={onClose}>
      <Loaded query={{ ...query, data: undefined }} rows={10}>
        {() => null}
      </Loaded>
    </Dialog>
  );
}

function Editor({ stored, onClose }: { stored?: Subscription; onClose: () => void }): ReactNode {
  const [before] = useState(() => toForm(stored));
  const [form, setForm] = useState(before);
  const [tried, setTried] = useState(false);
  const tasks = useLive("/tasks", { query: { limit: 1000 }, everyMs: 30_000 }).data?.items ?? [];
  const edit = useExpectation(stored && toExpected(stored));
  const read = readForm(form, stored && { before, expected: edit.expected });
  const faults = tried ? read.faults : {};
  const change = (changes: Partial<Form>): void => setForm((current) => ({ ...current, ...changes }));
  const bound = (
    key: "name" | "task" | "params" | "catchUp" | "spread" | "deadline",
  ): { value: string; onChange: (event: ChangeEvent<{ value: string }>) => void } => ({
    value: form[key],
    onChange: (event) => change({ [key]: event.target.value }),
  });

  async function save(): Promise<Subscription> {
    setTried(true);
    if (Object.keys(read.faults).length > 0) throw new Error("Nothing was saved. Correct the marked fields.");
    const { body } = read;
    return stored
      ? edit.save(() => api.patch("/subscriptions/:id", { params: { id: stored.id }, body }))
      : api.post("/subscriptions", { body: subscriptionInputSchema.parse(body) });
  }

  return (
    <ConfirmDialog
      wide
      title={stored ? `Edit ${stored.name}` : "New subscription"}
      confirmLabel={stored ? "Save" : "Create subscription"}
      onConfirm={save}
      success={({ name }) => `Saved ${name}`}
      onClose={onClose}
    >
      <div className="grid gap-3 md:grid-cols-2">
        <div className="flex flex-col gap-3">
          <Field label="Name" error={faults.name}>
            <Input autoFocus={!stored} {...bound("name")} />
          </Field>
          <Field label="Task" error={faults.task && "choose the task that renders the report"}>
            <Select {...bound("task")}>
              {[...new Set([before.task, ...tasks.map(({ name }) => name)])].map((task) => (
                <option key={task} value={task}>
                  {task || "Choose a task"}
                </option>
              ))}
            </Select>
          </Field>
        </div>
        <Field
          label="Params"
          hint={paramsHint(tasks.find(({ name }) => name === form.task))}
          error={faults.params}
        >
          <Textarea rows={5} {...bound("params")} />
        </Field>
      </div>
      <hr />
      <ScheduleFields
        stored={stored}
        name={form.name.trim()}
        spread={faultOf(readDuration, form.spread) ? 0 : readDuration(form.spread)}
        cron={form.cron}
        timezone={form.timezone}
        onChange={change}
      />
      <hr />
      <DestinationFields
        form={form}
        faults={faults}
        hasSecret={stored?.hasSecret ?? false}
        onChange={change}
      />
      <hr />
      <div className="grid grid-cols-2 gap-3 md:grid-cols-4">
        <Field
          label="After downtime"
          name="catchUp"
          hint="The rest are recorded as missed."
          className="col-span-2"
        >
          <Select {...bound("catchUp")}>
            {Object.entries(CATCH_UP_LABELS).map(([value, label]) => (
              <option key={value} value={value}>
                {label}
              </option>
            ))}
          </Select>
        </Field>
        <Field label="Spread" hint="Starts up to this much later, such as 5m." error={faults.spread}>
          <Input {...bound("spread")} />
        </Field>
        <Field label="Deadline" hint="Undelivered after this, it is late." error={faults.deadline}>
          <Input {...bound("deadline")} />
        </Field>
      </div>
      <Checkbox
        label="Skip a run while the previous one is unfinished"
        checked={form.skipOverlap}
        onChange={(event) => change({ skipOverlap: event.target.checked })}
      />
    </ConfirmDialog>
  );
}
