"use client";

import type { TaskView } from "@/lib/features/queues/model/tasks";
import { subscriptionInputSchema } from "@/lib/features/subscriptions/model/input";
import type { Subscription } from "@/lib/features/subscriptions/model/subscriptions";
import type { CatchUp } from "@/lib/model/delivery-states";
import { faultOf, readDuration } from "@/lib/model/text/typed-input";
import { useState, type ReactNode } from "react";
import * as z from "zod";
import { api } from "../api/client";
import { useExpectation } from "../api/use-edit";
import { useLive } from "../api/use-live";
import {
  Checkbox,
  ConfirmDialog,
  Dialog,
  Field,
  Input,
  Loaded,
  Select,
  Textarea,
  useForm,
  type Option,
} from "../ui";
import { DestinationFields } from "./destination-fields";
import { ScheduleFields } from "./schedule-fields";
import { readForm, toExpected, toForm } from "./subscription-form";

export const NEW = "new";

const CATCH_UPS: Option<CatchUp>[] = [
  { value: "latest", label: "Run the latest overdue one" },
  { value: "all", label: "Run every overdue one, in order" },
  { value: "none", label: "Run none of them" },
];

/** What the hint reads of a task's JSON Schema. */
const keysSchema = z.object({
  properties: z.looseObject({}).catch({}),
  required: z.string().array().catch([]),
});

function paramsHint(task: TaskView | undefined): string {
  const { properties, required } = keysSchema.parse(task?.payloadSchema ?? {});
  const keys = [
    ...required,
    ...Object.keys(properties).flatMap((key) => (required.includes(key) ? [] : `${key} (optional)`)),
  ];
  if (keys.length === 0) return "JSON, which the task gets as its payload.";
  return `JSON, with ${keys.slice(0, 8).join(", ")}${keys.length > 8 ? " and more" : ""}.`;
}

/** `id` is a subscription's, or `NEW`. */
export function SubscriptionEditor({ id, onClose }: { id: string; onClose: () => void }): ReactNode {
  const query = useLive("/subscriptions/:id", { params: { id }, enabled: id !== NEW, everyMs: 60_000 });
  // What an earlier visit left in the cache may be out of date, and the form is filled only once.
  const stored = query.isFetchedAfterMount ? query.data : undefined;
  if (id === NEW || stored) return <Editor stored={stored} onClose={onClose} />;
  return (
    <Dialog title="Edit subscription" wide onClose={onClose}>
      <Loaded query={{ ...query, data: undefined }} rows={10} />
    </Dialog>
  );
}

function Editor({ stored, onClose }: { stored?: Subscription; onClose: () => void }): ReactNode {
  const [before] = useState(() => toForm(stored));
  const editing = useForm(before);
  const { form, change, bind } = editing;
  const [tried, setTried] = useState(false);
  const tasks = useLive("/tasks", { query: { limit: 1000 }, everyMs: 30_000 }).data?.items ?? [];
  const edit = useExpectation(stored && toExpected(stored));
  const read = readForm(form, stored && { before, expected: edit.expected });
  const faults = tried ? read.faults : {};
  const task = tasks.find(({ name }) => name === form.task);
  const taskNames = new Set([before.task, ...tasks.map(({ name }) => name)]);
  const taskOptions = [...taskNames].map((value) => ({ value, label: value || "Choose a task" }));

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
            <Input autoFocus={!stored} {...bind("name")} />
          </Field>
          <Field label="Task" error={faults.task && "choose the task that renders the report"}>
            <Select {...bind("task")} options={taskOptions} />
          </Field>
        </div>
        <Field label="Params" hint={paramsHint(task)} error={faults.params}>
          <Textarea rows={5} {...bind("params")} />
        </Field>
      </div>
      <hr />
      <ScheduleFields
        stored={stored}
        name={form.name.trim()}
        spread={faultOf(readDuration, form.spread) ? 0 : readDuration(form.spread)}
        schedule={form}
        onChange={change}
      />
      <hr />
      <DestinationFields {...editing} faults={faults} hasSecret={stored?.hasSecret} />
      <hr />
      <div className="grid grid-cols-2 gap-3 md:grid-cols-4">
        <Field
          label="After downtime"
          name="catchUp"
          hint="The rest are recorded as missed."
          className="col-span-2"
        >
          <Select {...bind("catchUp")} options={CATCH_UPS} />
        </Field>
        <Field label="Spread" hint="Starts up to this much later, such as 5m." error={faults.spread}>
          <Input {...bind("spread")} />
        </Field>
        <Field label="Deadline" hint="Undelivered after this, it is late." error={faults.deadline}>
          <Input {...bind("deadline")} />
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
