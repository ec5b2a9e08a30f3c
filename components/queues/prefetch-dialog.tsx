"use client";

import type { QueueView } from "@/lib/features/queues/model/queues";
import { readWholeNumber } from "@/lib/model/text/typed-input";
import { type ComponentProps, type ReactNode } from "react";
import { useEdit } from "../api/use-edit";
import { describeChanges } from "../controls/describe-changes";
import { EditDialog } from "../controls/edit-dialog";
import { patchControls } from "../controls/patch-controls";
import { Dialog, Field, Loaded, Notice, NumberInput, Radio, RadioGroup, Time } from "../ui";
import { useQueues } from "./use-queues";

export function PrefetchDialog({ name }: { name: string }): ReactNode {
  const query = useQueues();
  const queue = query.data?.items.find((each) => each.name === name);
  if (queue) return <PrefetchForm queue={queue} />;
  return (
    <Dialog title={`Prefetch of queue ${name}`}>
      <Loaded query={query} rows={4}>
        {() => <Notice>No config has declared this queue.</Notice>}
      </Loaded>
    </Dialog>
  );
}

type Choice = "config" | "auto" | "none" | "fixed";

const HINTS = {
  auto: "Batches quick jobs, and takes back what a slow job would strand.",
  none: "One job at a time. Nothing is stranded, at the cost of a round trip for each job.",
  fixed: "Each worker is handed that many, and no other worker can have them.",
};

function PrefetchForm({ queue }: { queue: QueueView }): ReactNode {
  const { name, prefetch: current, prefetchChange: change } = queue;
  const filled: { "prefetch.choice": Choice; "prefetch.count": string } = {
    "prefetch.choice": typeof current === "number" ? "fixed" : current,
    "prefetch.count": typeof current === "number" ? String(current) : "5",
  };
  const edit = useEdit({ prefetch: current }, filled);
  const { "prefetch.choice": choice, "prefetch.count": count } = edit.form;

  async function save(): Promise<string> {
    const prefetch =
      choice === "config" ? null : choice === "fixed" ? readWholeNumber(count, "prefetch.count") : choice;
    await edit.save((expected) => patchControls("queue", name, { prefetch, expected }));
    return describeChanges(`Queue ${name}`, edit.expected, {
      prefetch: prefetch ?? queue.configuredPrefetch,
    });
  }

  const option = (value: Choice): ComponentProps<"input"> => ({
    name: "prefetch",
    checked: choice === value,
    onChange: () => edit.change({ "prefetch.choice": value }),
  });
  return (
    <EditDialog
      title={`Prefetch of queue ${name}`}
      confirmLabel="Set prefetch"
      changed={edit.touched}
      onConfirm={save}
    >
      <RadioGroup label="Prefetch">
        <Radio {...option("auto")} label="Auto" hint={HINTS.auto} />
        <Radio {...option("none")} label="None" hint={HINTS.none} />
        <Radio {...option("fixed")} label="A fixed number" hint={HINTS.fixed} />
        {choice === "fixed" && (
          <Field label="Jobs per worker" name="prefetch.count" className="ml-6">
            <NumberInput
              required
              value={count}
              onChange={(event) =>
                edit.change({ "prefetch.choice": "fixed", "prefetch.count": event.target.value })
              }
              className="w-32"
            />
          </Field>
        )}
        {change && (
          <Radio
            {...option("config")}
            label={`Back to the config's value: ${queue.configuredPrefetch}`}
            hint={
              <>
                Overridden by {change.by} at <Time at={change.at} />.
              </>
            }
          />
        )}
      </RadioGroup>
    </EditDialog>
  );
}
