"use client";

import { subscriptionInputSchema } from "@/lib/features/subscriptions/model/input";
import type { Subscription } from "@/lib/features/subscriptions/model/subscriptions";
import type { CatchUp } from "@/lib/model/delivery-states";
import { faultOf, readDuration } from "@/lib/model/text/typed-input";
import { ListChecks, Send } from "lucide-react";
import { useSearchParams } from "next/navigation";
import { useState, type ReactNode } from "react";
import { api } from "../api/client";
import { useExpectation } from "../api/use-edit";
import { useLive } from "../api/use-live";
import { DryRunDialog } from "../deliveries/dry-run-dialog";
import {
  Button,
  Checkbox,
  ConfirmDialog,
  Dialog,
  Field,
  Input,
  Loaded,
  Select,
  toast,
  useForm,
  type Option,
} from "../ui";
import { DestinationFields } from "./destination-fields";
import { ReportFields } from "./report-fields";
import { ScheduleFields } from "./schedule-fields";
import { SendTestDialog } from "./send-test";
import { readForm, toExpected, toForm, toTrial } from "./subscription-form";

export const NEW = "new";

const CATCH_UPS: Option<CatchUp>[] = [
  { value: "latest", label: "Run the latest overdue one" },
  { value: "all", label: "Run every overdue one, in order" },
  { value: "none", label: "Run none of them" },
];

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
  const task = useSearchParams().get("task") ?? undefined;
  const [before] = useState(() => toForm(stored, task));
  const editing = useForm(before);
  const { form, change, bind } = editing;
  const [tried, setTried] = useState(false);
  const edit = useExpectation(stored && toExpected(stored));
  const read = readForm(form, stored && { before, expected: edit.expected });
  const faults = tried ? read.faults : {};

  const [trial, setTrial] = useState<"dry-run" | "test">();
  const trialProps = { id: stored?.id, input: toTrial(form, read.body), onClose: () => setTrial(undefined) };

  function tryOut(what: typeof trial): void {
    setTried(true);
    if (Object.keys(read.faults).length === 0) setTrial(what);
    else toast("Correct the marked fields first.", "warn");
  }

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
      <ReportFields
        {...editing}
        faults={faults}
        isNew={!stored}
        dryRun={
          <Button icon={ListChecks} onClick={() => tryOut("dry-run")}>
            Who would get what
          </Button>
        }
      />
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
      {form.type === "email" && (
        <Button icon={Send} className="self-end" onClick={() => tryOut("test")}>
          Send me a test
        </Button>
      )}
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
      <Field
        label="Owner"
        hint="An address, which is told when a delivery fails or is missed."
        error={faults.owner}
      >
        <Input inputMode="email" {...bind("owner")} />
      </Field>
      <Checkbox
        label="Skip a run while the previous one is unfinished"
        checked={form.skipOverlap}
        onChange={(event) => change({ skipOverlap: event.target.checked })}
      />
      {trial === "dry-run" && <DryRunDialog {...trialProps} />}
      {trial === "test" && <SendTestDialog {...trialProps} dataDriven={form.forEach !== null} />}
    </ConfirmDialog>
  );
}
